"""Random cases of awkward CSV and JSON. Each file has many lines, since a query costs Spark far more than a line."""

import json
import re
from collections.abc import Iterator
from random import Random

from src.sql.tests.formats.case import Case, Options, literal, read, values, write

CSV_OPTIONS: dict[str, list[str | bool]] = {
    "sep": [";", "\t", " ", "||"],
    "quote": ["'", ""],
    "escape": ['"', '"', "", "^"],
    "comment": ["#"],
    "nullValue": ["a"],
    "emptyValue": ["b", ""],
    "ignoreLeadingWhiteSpace": [True, False],
    "ignoreTrailingWhiteSpace": [True, False],
}
JSON_OPTIONS = {
    "allowComments": True,
    "allowUnquotedFieldNames": True,
    "allowSingleQuotes": False,
    "allowNumericLeadingZeros": True,
    "allowNonNumericNumbers": False,
    "allowBackslashEscapingAnyCharacter": True,
    "allowUnquotedControlChars": True,
}
JSON_SCALARS = [
    *["1", "-25", "2147483648", "1.50", "-1e2", "true", "false", "null", '"x"', '""', '"é \\n\\u00e9\\ud83d\\ude42"']
    * 4,
    *["NaN", "-Infinity", '"NaN"', "01", "'y'", '"\\q"', '"\t"', "/* */ 2", '"\\ud83d"', '"a string of some length"'],
]
JSON_TYPES = ["INT", "BIGINT", "DOUBLE", "DECIMAL(5,1)", "BOOLEAN", "STRING"]


def some(random: Random, choices: dict[str, list[str | bool]]) -> Options:
    return {key: random.choice(options) for key, options in choices.items() if random.random() < 0.25}


def csv_text(random: Random, options: Options, *more: str) -> str:
    quote, escape = str(options.get("quote") or '"'), str(options.get("escape") or "\\")
    pieces = ["a", "b", "é", " ", " ", "#", "^", "plain text", quote, quote * 2, escape, escape + quote, *more]
    return "".join(random.choices([*pieces, str(options.get("sep", ","))], k=random.randrange(4)))


def csv_reading(random: Random, lines: int) -> Case:
    options, end = some(random, CSV_OPTIONS), random.choice(["\n", "\n", "\r\n"])
    multi_line = random.random() < 0.3

    def value() -> str:
        text, quote = csv_text(random, options, *[end] * multi_line), str(options.get("quote") or '"')
        return (
            random.choice(["", "", "", " "])
            + random.choice([text, quote + text + quote])
            + random.choice(["", "", "", " "])
        )

    records = (
        str(options.get("sep", ",")).join(value() for _ in range(random.choice([2, 3, 3, 3, 4]))) for _ in range(lines)
    )
    # This steers clear of where Spark fails, or lets one line affect the next. docs/formats.md lists those places.
    if options.get("sep") == "||":
        options.pop("ignoreTrailingWhiteSpace", None)
    if options.get("ignoreTrailingWhiteSpace"):
        records = ("a" * record.startswith((" ", "\r", "\n")) + record for record in records)
    if "nullValue" in options or "emptyValue" in options:
        records = (record if record.strip(" ,;|\t") else "a" + record for record in records)
    schema = "a STRING, b STRING, c STRING, _corrupt_record STRING"
    return read("csv", end.join(records) + end, schema, "*", multiLine=multi_line, **options)


def csv_writing(random: Random, lines: int) -> Case:
    options = some(random, CSV_OPTIONS | {"quoteAll": [True], "escapeQuotes": [False], "lineSep": ["\r\n", "~"]})

    def value() -> str:
        text = csv_text(random, options, "\n", "\r", "~")
        if options.get("ignoreLeadingWhiteSpace") is False and text.isspace():
            # Spark garbles this.
            text += "a"
        return "NULL" if random.random() < 0.1 else literal(text)

    case = write(
        "csv", values("a, b", ["'a', 'b'", *(f"{value()}, {value()}" for _ in range(lines // 2))]), "", **options
    )
    # What is read back from such text is for the cases above.
    case.read = ["SELECT 1"]
    return case


def json_type(random: Random, depth: int) -> tuple[str, str | list[object] | dict[str, object]]:
    """The name of a type, and its shape."""
    kind = random.randrange(6) if depth else 0
    if kind < 3:
        name = random.choice(JSON_TYPES)
        return name, name
    (first, first_shape), (second, second_shape) = json_type(random, depth - 1), json_type(random, depth - 1)
    if kind == 3:
        return f"ARRAY<{first}>", [first_shape]
    if kind == 4:
        return f"MAP<STRING, {first}>", {"k": first_shape, "l": first_shape}
    return f"STRUCT<x: {first}, y: {second}>", {"x": first_shape, "y": second_shape}


def json_value(random: Random, shape: object) -> str:
    """Mostly a value of that shape."""
    if random.random() < 0.06:
        shape = random.choice(["", [""], {"x": "", "z": ["INT"]}])
    if isinstance(shape, list):
        return (
            "["
            + random.choice([",", ", "]).join(json_value(random, shape[0]) for _ in range(random.randrange(3)))
            + "]"
        )
    if isinstance(shape, dict):
        names = [name for name in shape if random.random() < 0.85]
        if random.random() < 0.2:
            random.shuffle(names)
        keys = (json.dumps(name) if random.random() < 0.98 else random.choice([name, f"'{name}'"]) for name in names)
        members = (
            key + random.choice([":", ":", ": ", " :"]) + json_value(random, shape[key.strip("\"'")]) for key in keys
        )
        return "{" + random.choice([",", ", "]).join(members) + "}"
    fitting = {"BOOLEAN": "true", "STRING": '"s"', "": random.choice(JSON_SCALARS)}.get(str(shape), "7")
    return fitting if random.random() < 0.8 else random.choice(JSON_SCALARS)


def json_reading(random: Random, lines: int) -> Case:
    options: Options = {key: value for key, value in JSON_OPTIONS.items() if random.random() < 0.3}
    columns = {name: json_type(random, 2) for name in ["a", "b", "a_rather_long_name"]}
    shape = {name: shape for name, (_, shape) in columns.items()} | {"other": [{"x": ""}]}

    def line() -> str:
        text = json_value(random, [shape] if random.random() < 0.05 else shape)
        at = random.randrange(len(text))
        spoiled = [text[:at], text[:at] + text[at + 1 :], text[:at] + random.choice('{}[],:"x1\\ ') + text[at:]]
        return random.choice(spoiled) if random.random() < 0.25 else text

    schema = ", ".join(f"{name} {data_type}" for name, (data_type, _) in columns.items()) + ", _corrupt_record STRING"
    if random.random() < 0.25:
        return read("json", "\n".join(line() for _ in range(8)), "", "*", **options)
    if random.random() < 0.2:
        # Values are then written anew, and Spark would keep half a surrogate pair as an escape.
        text = re.sub(r"\\u[dD][89a-fA-F]\w\w", "z", "\n".join(line() for _ in range(lines)))
        return read("json", text, schema, "*", encoding="UTF-8", **options)
    return read("json", "\n".join(line() for _ in range(lines)), schema, "*", **options)


def cases(seed: int, rounds: int, lines: int) -> Iterator[Case]:
    random = Random(seed)
    for _ in range(rounds):
        for make in [csv_reading, csv_reading, csv_writing, json_reading, json_reading]:
            yield make(random, lines)
