"""Whether our answer is Spark's: the same column names, types and rows, or the same error class.

Only what Spark leaves open is compared loosely. A recipe names the rule that it needs, and no other case gets it:

    ~unordered    The result is a set, whose order is that of a hash table in the JVM.
    ~ties         `mode` gives any of the most frequent values.
    ~volatile     The value is random, or that of the clock, the user or the build. It is only compared with NULL,
                  and any of our draws may match Spark's.
    ~intrinsic    The JVM computes the sine, cosine and tangent with the processor's own routines, which Java allows
                  to be off by a unit in the last place.
    ~summed       With DISTINCT the order of the rows is open, and floating-point sums round by it. Nine digits must
                  agree.
    ~roworder     With DISTINCT that order also decides an overflow on the way to a sum, or a tie in `max_by`. Spark's
                  answer for the same rows in another order will do.

For every case, rows may come in any order unless the recipe says `~sorted`; of several failing rows, any may raise its
error; any error but a refusal matches one to which Spark gives no class; and where Spark reports
a bug of its own, `SPARK_BUG`, it has no answer to match. For the statements that Spark gets plainly wrong,
`SPARK_FAULTS`, the answer is Spark's to an equivalent statement. Spark has two evaluators, which differ in rare
corners, such as whether an argument beside a NULL is evaluated: the answer of either will do.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pyspark.sql.types import StructType

from e2e.differential.generator.answer import Answer, Question
from e2e.differential.generator.cases import Case
from e2e.differential.generator.firesteel import CRASH

Ask = Callable[[Question], Answer]
NEVER_RIGHT = ("NOT_SUPPORTED", "INTERNAL_ERROR", CRASH)
SPARK_BUG = re.compile(
    r"\[INTERNAL_ERROR|java\.lang\.(AssertionError|NullPointerException|(Array)?IndexOutOfBounds|NegativeArraySize)"
)
# Each is a pattern and its replacement.
SPARK_FAULTS = [
    # It applies a subquery's LIMIT before the correlation, if that is an equality with an expression of outer columns.
    (r"b\.n = a\.n \+ 1(?= ORDER BY [^()]* LIMIT)", "b.n - a.n = 1"),
    # A cast is such an expression, and it casts between nested types that differ in which parts may be NULL.
    (r"(b\.k (?:=|<=>) a\.k)(?=(?: AND a\.n > 0)? ORDER BY [^()]* LIMIT)", r"array_contains(array(\1), true)"),
    # It moves a select list below a LIMIT, joins its subquery there, and drops the sort below that join.
    (r"(\)(?: AS x)? FROM \(.* LIMIT .*\) a)$", r"\1 WHERE spark_partition_id() >= 0"),
]
MODE_ARGUMENT = re.compile(
    r"(?<=mode\().+(?=, true\))|(?<=mode\(\) WITHIN GROUP \(ORDER BY ).+?(?=( DESC)?\) +(FILTER|OVER|FROM))"
)


def normal(value: Any, kind: Any, rules: set[str]) -> Any:
    """`value` without what is not compared."""
    if value is None:
        return None
    match kind:
        case {"fields": fields}:
            return [normal(item, field["type"], rules) for item, field in zip(value, fields, strict=True)]
        case {"keyType": keys, "valueType": items}:
            return [[normal(key, keys, rules), normal(item, items, rules)] for key, item in value]
        case {"elementType": items}:
            elements = [normal(item, items, rules - {"unordered"}) for item in value]
            return sorted(elements, key=json.dumps) if "unordered" in rules else elements
    return value


def rows(answer: Answer, rules: set[str]) -> list[Any]:
    found = [normal(row, answer.schema, rules) for row in answer.rows]
    if "volatile" in rules:
        found = [[value is None for value in row] for row in found]
    return found if "sorted" in rules else sorted(found, key=json.dumps)


def is_same(ours: Any, theirs: Any, rules: set[str]) -> bool:
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(is_same(*pair, rules) for pair in zip(ours, theirs, strict=True))
    if isinstance(ours, float) and isinstance(theirs, float) and ours != theirs and math.isfinite(ours - theirs):
        # A quotient of two values that are each off by one unit is off by up to four.
        allowed = 1e-9 * abs(theirs) if "summed" in rules else 4 * math.ulp(theirs) if "intrinsic" in rules else 0
        return abs(ours - theirs) <= allowed
    # Unlike ==, this tells 0.0 from -0.0, and finds NaN equal to itself.
    return repr(ours) == repr(theirs)


def columns(answer: Answer, nullability: bool) -> list[str]:
    if nullability:
        return [json.dumps([it["name"], it["type"], it["nullable"]], sort_keys=True) for it in answer.schema["fields"]]
    return [f"{it.name}: {it.dataType.simpleString()}" for it in StructType.fromJson(answer.schema)]


def mismatch(ours: Answer, theirs: Answer, rules: set[str], nullability: bool = False) -> tuple[str, str, str] | None:
    """The kind of difference, what we give and what Spark gives."""
    if ours.failed or theirs.failed:
        is_matched = ours.failed == theirs.failed and theirs.error in (None, ours.error)
        if ours.error not in NEVER_RIGHT and (is_matched or SPARK_BUG.search(theirs.message)):
            return None
        kind = " for ".join((it.error or "error") if it.failed else "rows" for it in (ours, theirs))
        mine, other = (it.message if it.failed else str(rows(it, rules)) for it in (ours, theirs))
        return "refused" if ours.error == "NOT_SUPPORTED" else kind, mine, re.sub(r"^[\w.]+: \[", "[", other)
    if ours.schema != theirs.schema and (named := columns(ours, nullability)) != (
        wanted := columns(theirs, nullability)
    ):
        is_renamed = [it["name"] for it in ours.schema["fields"]] != [it["name"] for it in theirs.schema["fields"]]
        return "name" if is_renamed else "type", *apart(named, wanted)
    our_rows, their_rows = rows(ours, rules), rows(theirs, rules)
    return None if is_same(our_rows, their_rows, rules) else ("value", *apart(our_rows, their_rows))


def apart(ours: list[Any], theirs: list[Any]) -> tuple[str, str]:
    """The items that only one side has, or all of them if the order is what differs."""
    mine, other = Counter(map(str, ours)), Counter(map(str, theirs))
    if mine == other:
        return str(ours), str(theirs)
    return ", ".join((mine - other).elements()), ", ".join((other - mine).elements())


def is_a_mode(case: Case, ansi: bool, ours: Answer, theirs: Answer, spark: Ask) -> bool:
    """Spark lists the values that each `mode`, the last column, chose from."""
    question = case.question(ansi)
    listed = spark(replace(question, sql=re.sub(r"mode\((\w+)(, false)?\)", r"collect_list(\1)", question.sql)))
    if ours.failed or listed.failed or mismatch(replace(ours, rows=[]), replace(theirs, rows=[]), set()):
        return False
    counts = {repr(row[:-1]): Counter(map(repr, row[-1] or [None])) for row in listed.rows}
    modes = {repr(row[:-1]): repr(row[-1]) for row in ours.rows}
    return modes.keys() == counts.keys() and all(it[modes[key]] == max(it.values()) for key, it in counts.items())


def is_mode_of_bytes(case: Case, ansi: bool, ours: Answer, theirs: Answer, spark: Ask) -> bool:
    """Spark's `mode` counts equal BINARY values apart. Their hexadecimal digits, which sort alike, it counts well."""
    text = MODE_ARGUMENT.sub(r"lower(hex(\g<0>))", case.text)
    if text == case.text or theirs.failed or theirs.schema["fields"][-1]["type"] != "binary":
        return False
    digits = spark(replace(case, text=text).question(ansi))
    return not digits.failed and not mismatch(ours, replace(theirs, rows=digits.rows), case.rules)


def difference(case: Case, ansi: bool, ours: Answer, spark: Ask, nullability: bool) -> tuple[str, str, str] | None:
    theirs = spark(case.question(ansi))
    found = mismatch(ours, theirs, case.rules, nullability)
    if found is None or ours.error in NEVER_RIGHT:
        return found
    for pattern, replacement in SPARK_FAULTS:
        if (text := re.sub(pattern, replacement, case.text)) != case.text:
            return difference(replace(case, text=text), ansi, ours, spark, nullability)
    if not mismatch(ours, spark(replace(case.question(ansi), is_compiled=True)), case.rules, nullability):
        return None
    if "ties" in case.rules and is_a_mode(case, ansi, ours, theirs, spark):
        return None
    if is_mode_of_bytes(case, ansi, ours, theirs, spark):
        return None
    if "roworder" in case.rules or (ours.failed and theirs.failed):
        given = case.rows("t")
        turned = [given[at:] + given[:at] for at in range(len(given))]
        for order in turned[1:] + [it[::-1] for it in turned if "roworder" in case.rules]:
            if mismatch(ours, spark(case.with_rows("t", order).question(ansi)), case.rules, nullability) is None:
                return None
    return found
