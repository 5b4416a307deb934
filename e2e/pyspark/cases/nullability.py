"""Whether each function's result may be NULL, when no argument may be and when all may."""

import json

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
COLUMNS = {"i": "int", "l": "long", "d": "double", "m": "decimal(5, 2)", "s": "string", "b": "boolean", "x": "binary"}
COLUMNS |= {"day": "date", "t": "timestamp", "n": "timestamp_ntz", "g": "interval day to second"}

CALLS = {
    "i": "abs negative positive bit_count factorial space chr hex round bround floor ceil date_from_unix_date isnull "
    "isnotnull typeof nullifzero zeroifnull array string bigint tinyint double decimal boolean timestamp_seconds "
    "timestamp_millis timestamp_micros",
    "d": "rint sign sqrt cbrt exp expm1 ln log10 log2 log1p log sin cos tan asin acos atan sinh cosh tanh degrees "
    "radians isnan round floor int decimal timestamp float timestamp_seconds",
    "m": "abs round floor int double decimal",
    "s": "length octet_length bit_length upper lower trim ltrim rtrim btrim reverse ascii hex to_date to_timestamp "
    "to_timestamp_ntz try_to_date try_to_timestamp int binary date year abs",
    "day": "year quarter month day dayofyear dayofweek weekday weekofyear unix_date dayname monthname last_day "
    "timestamp string to_date",
    "t": "hour minute second unix_seconds unix_millis unix_micros date bigint int to_date year",
    "i, i": "pmod mod try_add try_subtract try_multiply try_divide try_mod shiftleft shiftright shiftrightunsigned "
    "equal_null coalesce nvl nullif greatest least",
    "i, NULL": "coalesce nvl greatest array",
    "NULL, i": "coalesce nvl",
    "i, 0": "coalesce nvl greatest round",
    "d, d": "pow hypot atan2 log nanvl",
    "s, s": "concat concat_ws instr locate contains startswith endswith replace ilike",
    "s, i": "substring left right lpad rpad repeat",
    "s, s, i": "substring_index split_part",
    "s, s, s": "translate",
    "day, i": "date_add date_sub add_months",
    "day, day": "datediff months_between",
    "day, s": "next_day trunc",
    "t, s": "from_utc_timestamp to_utc_timestamp",
    "i, i, i": "make_date nvl2",
    "b, i, i": "if",
}
OTHERS = """
i + i; i - l; i * d; i / i; i div i; i % i; m + m; m * m; m / m; m + i; i + s; i & i; i | i; i ^ i; ~i; -i; -m; s || s;
i = i; i < l; i <=> i; i = s; m = d; i BETWEEN 1 AND 2; i IN (1, 2); i IN (1, NULL); b AND b; b OR b; NOT b; s LIKE s;
day + i; day - day; t + g; t - t; g * i; g / i; g + g; day + g; date_trunc(s, t); extract(YEAR FROM day);
timestampadd(DAY, i, t); timestampdiff(DAY, t, t); pi(); e(); current_date(); now(); localtimestamp(); size(array(i));
CASE WHEN b THEN i END; CASE WHEN b THEN 1 ELSE 2 END; CASE WHEN b THEN i ELSE s END; if(b, 1, 2); concat_ws('', s, s);
try_cast(i AS long); try_cast(l AS int); cast(m AS decimal(6, 2)); cast(i AS decimal(5, 0)); cast(t AS timestamp_ntz);
cast(g AS long); cast(x AS string); cast(b AS int); cast(NULL AS int); named_struct('a', i); named_struct('a', i).a;
if(b, array(i), array(1)); coalesce(array(i)); array(array(i)); array();
array(1, s); raise_error(s); assert_true(b); input_file_name(); EXISTS (SELECT 1); (SELECT 1);
row_number() OVER (ORDER BY i); dense_rank() OVER (ORDER BY i); percent_rank() OVER (ORDER BY i);
cume_dist() OVER (ORDER BY i); ntile(2) OVER (ORDER BY i); lag(i, 1, 0) OVER (ORDER BY i); lead(i) OVER (ORDER BY i);
nth_value(i, 1) OVER (ORDER BY i); count(i) OVER (); count_if(b) OVER (); sum(i) OVER (); min(array(i)) OVER ();
collect_list(i) OVER (); collect_set(array(i)) OVER (); first(i) OVER (); bool_and(b) OVER (); stddev(i) OVER ()
"""
expressions = [f"{name}({args})" for args, names in CALLS.items() for name in names.split()]
expressions += [text.strip() for text in OTHERS.split(";")]


def nullability(suffix: str) -> list[str]:
    """For each expression, `?` if it may be NULL and else `!`, and then the same for each of its parts."""
    frame = spark.createDataFrame([], ", ".join(f"{name} {kind} {suffix}" for name, kind in COLUMNS.items()))
    marks = []
    for field in frame.selectExpr(*expressions).schema:
        flags: list[bool] = []

        def note(pairs: list[tuple[str, object]], flags: list[bool] = flags) -> None:
            flags.extend(value for _, value in pairs if isinstance(value, bool))

        json.loads(json.dumps(field.jsonValue()), object_pairs_hook=note)
        marks.append("".join("?" if flag else "!" for flag in reversed(flags)))
    return marks


for ansi in [True, False]:
    spark.conf.set("spark.sql.ansi.enabled", ansi)
    results = zip(expressions, nullability("NOT NULL"), nullability(""), strict=True)
    if ansi:
        with_ansi = list(results)
        print(*(" ".join(result) for result in with_ansi), sep="\n")
    else:
        print("Without ANSI mode:", *(" ".join(result) for result in results if result not in with_ansi), sep="\n")
