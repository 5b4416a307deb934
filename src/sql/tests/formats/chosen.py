"""Cases that were chosen one by one: each option, each type, and files as people save them."""

import bz2
import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from src.sql.tests.formats.case import Case, Options, literal, read, values, write

csv, json_, text = partial(read, "csv"), partial(read, "json"), partial(read, "text")

BAD = "_corrupt_record STRING"
PEOPLE = 'id,name,born,score\n1,Ann,1990-01-31,1.5\n2,"Bö, Jr.",2001-12-01,\n3,,1985-06-15,-2e3\n'
PEOPLE_JSON = '{"id":1,"name":"Ann"}\n{"name": "Böb", "id": 2, "tags": ["a"]}\n{"id":3}\n'
MODES = ["PERMISSIVE", "DROPMALFORMED", "FAILFAST"]

# Each type, with three values for it. A fourth row is NULL.
FLAT = {
    "BOOLEAN": ["true", "false", "true"],
    "TINYINT": ["-128", "127", "0"],
    "SMALLINT": ["-32768", "32767", "7"],
    "INT": ["-2147483648", "2147483647", "12345678"],
    "BIGINT": ["-9223372036854775808", "9223372036854775807", "123456789012"],
    "FLOAT": ["'NaN'", "'-Infinity'", "1.1"],
    "DOUBLE": ["'Infinity'", "'-0.0'", "'1.2345678901234567E-9'"],
    "DECIMAL(10,2)": ["-0.05", "99999999.99", "0"],
    "DECIMAL(38,18)": ["'-1E-18'", "'12345678901234567890.123456789012345678'", "0"],
    "STRING": ["'a,b'", literal('say "hi" \\ 🙂'), "'ünïcödé and more than twelve bytes'"],
    "BINARY": ["X'00FF10'", "X''", "X'000102030405060708090A0B0C0D'"],
    "DATE": ["'0001-01-01'", "'1582-10-10'", "'9999-12-31'"],
    "TIMESTAMP": ["'1969-12-31 23:59:59.999999'", "'1800-01-01 00:00:00'", "'2024-03-31 02:30:00.12'"],
    "TIMESTAMP_NTZ": ["'1969-12-31 23:59:59.999999'", "'0001-01-01 00:00:00'", "'2024-03-31 02:30:00.12'"],
    "INTERVAL YEAR TO MONTH": ["'1-2'", "'-0-11'", "'0-0'"],
    "INTERVAL DAY TO SECOND": ["'1 02:03:04.000005'", "'-0 00:00:01'", "'0 00:00:00'"],
}
NESTED = "a ARRAY<INT>, m MAP<STRING, DOUBLE>, s STRUCT<x: BINARY, y: ARRAY<STRUCT<z: DATE>>>, k MAP<STRING, INT>"
NESTED_ROWS = """{"a":[1,null],"m":{"a":1.5,"b\\"":null},"s":{"x":"AQI=","y":[{"z":"2020-01-02"},null]},"k":{"2020":1}}
{"a":[],"m":{},"s":{}}
{"a":[3],"m":{"":"NaN"},"s":{"y":[{}]}}
{}
"""

NUMBERS = """0 -0 +1 007 127 128 -129 255 256 32768 2147483647 2147483648 -2147483649 9223372036854775807
    9223372036854775808 -9223372036854775808 12345678 123456789 1234567890123456 12345678901234567 1. .5 -.5 . - + 1.0
    1.005 -1.995 99999.995 0.1 0.30000000000000004 16777217 9007199254740993 1e3 1E-2 1e 1e400 1e-400 1.5d 2f 0x10
    0x1p3 1_000 1,000 1,0,0.5 NaN nan -NaN Inf -Inf inf +Inf Infinity -Infinity +Infinity infinity +INF -INF true TRUE
    False t yes null 123456789012345678901234567890123456789"""
TIMES = """2020-01-02 2020-1-2 2020-01 2020 20200102 2020-02-30 2020-13-01 0000-01-01 +12345-01-01 -0001-01-01 123
    2020-01-02T03:04:05 2020-01-02_03:04:05.123456789 2020-01-02_3:4 2020-01-02T03 2020-01-02T03:04:05Z
    2020-01-02T03:04:05+01:00 2020-01-02_03:04:05_America/New_York 2020-01-02T03:04:05GMT+01:00 2020-01-02T24:00:00
    2020-01-02T03:04:60 2020-01-02_noon 2020-01-02GMT 01/02/2020 2020/01/02 _2020-01-02_ 2020-01-023
    2020-01-02T03:04:055 2021-03-28_02:30:00 2021-10-31_02:30:00"""

# Patterns, with texts that fit them or nearly do.
PATTERNS = {
    "dd/MM/yyyy": "31/01/2020|1/1/2020|31/02/2020|01/01/20|01/01/20201|01/01/+20201|01/01/-0001|31/01/2020 ",
    "M/d/yy H:m": "1/2/03 4:5|12/31/99 23:59|001/2/03 4:5|1/2/2003 4:5|1/2/03 24:0|-1/2/03 4:5|+1/2/03 4:5",
    "yyyyMMdd": "20200131|2020131|120200131|+120200131|20201301",
    "yyyyMMddHHmmss": "20200131235958|2020013123595",
    "yyyyMMddHHmmssSSS": "20200131235958123",
    "yMd": "2020131|20200131",
    "Hmm": "930|1030|30",
    "dd-MMM-yyyy": "01-Jan-2020|01-JAN-2020|01-sep-2020|01-Sept-2020|01-January-2020",
    "MMMM d, y": "March 5, 2021|Mar 5, 2021|may 05, 21|May 5, -0",
    "yyyy-MM-dd hh:mm:ss a": "2020-01-02 12:00:00 AM|2020-01-02 12:00:00 pm|"
    "2020-01-02 13:00:00 PM|2020-01-02 00:00:00 AM",
    "yyyy-MM-dd hh:mm": "2020-01-02 12:30|2020-01-02 01:30",
    "yyyy-MM-dd HH:mm a": "2020-01-02 13:30 AM|2020-01-02 13:30 PM",
    "HH:mm:ss.S a": "13:30:00.1 AM|13:30:00.1 PM",
    "HH ss a": "13 30 AM|13 30 PM",
    "yyyy-MM-dd kk": "2020-01-02 24|2020-01-02 00|2020-01-02 01",
    "K a": "0 PM|11 AM|12 AM",
    "yyyy-DDD": "2020-366|2021-366|2021-001|2021-000|2021-1",
    "yyyy-DD MM": "2020-60 02|2020-100 04|2020-60 03",
    "yyyy-MM-dd HH:mm:ss.SSS": "2020-01-02 03:04:05.1|2020-01-02 03:04:05.123|"
    "2020-01-02 03:04:05.1234|2020-01-02 03:04:05",
    "ss.SSSSSSSSS": "05.123456789|05.",
    "yyyy-MM-dd['T'HH:mm[:ss]][XXX]": "2020-01-02|2020-01-02t03:04|2020-01-02T03:04:05z|2020-01-02T03:04-05:30|"
    "2020-01-02T03|2020-01-02T03:04+0530|2020-01-02T03:04+19:00|2020-01-02T25:04",
    "HH:mmX": "03:04Z|03:04+01|03:04+0130|03:04+01:30|03:04+1",
    "HH:mmxx": "03:04Z|03:04+0000|03:04-0130|03:04+01",
    "HH:mmXXXXX": "03:04+01:30|03:04+01:30:15|03:04+01:60",
    "HH:mm Z": "03:04 +0100|03:04 Z|03:04 +01:00",
    "HH:mm O": "03:04 GMT|03:04 GMT+8|03:04 GMT-08:30|03:04 UTC",
    "HH:mm ZZZZ": "03:04 GMT+08:00|03:04 GMT+8",
    "yyyy HH:mm VV": "2020 03:04 Europe/Berlin|2020 03:04 UTC|2020 03:04 Z|2020 03:04 +02:00|2020 03:04 GMT+02:00|"
    "2020 03:04 Etc/GMT+10|2020 03:04 Mars/Olympus",
    "yyyy G": "2020 AD|0044 BC|0000 AD",
    "yyyy'年'MM月 'o''clock' ''": "2020年01月 o'clock '|2020年01月",
    "yyyy yy": "2020 20|2020 21",
}
WRITTEN_PATTERNS = [
    "G GGGG y yy yyy yyyyy Q QQ QQQ QQQQ M MM MMM MMMM L LLL d dd D DD DDD E EEEE F",
    "y yy yyyy a h hh K KK k kk H HH m mm s ss S SSS SSSSSS SSSSSSSSS 'it''s' ''",
    "X XX XXX XXXX XXXXX x xx xxx Z ZZZZ ZZZZZ O OOOO VV",
]

INFERRED_CSV = [
    "1|2|", "1|2147483648", "1|1.5", "1|99999999999999999999", "2147483648|1.", "1.", "1e3", "1" * 39, "9" * 38 + "|1",
    "1|x", "1|true", "true|FALSE", "NaN|1", "Inf|-Inf", "inf", "1d", "0x1p3", "007", "+1", " 1", "1 ", "-",
    "1.5|" + "9" * 20, "2020-01-02", "2020-1-2", "2020-01", "2020-01-02|2020-01-02 03:04:05",
    "2020-01-02T03:04:05Z|2020-01-02", "2020-01-02|1", "2020-01-02 03:04|2021", "2021|2020-01-02 03:04",
    "2020-01-02|2020-1-3", "2020-02-30", "01/02/2020", "", "true|1", "2020-01-02|true",
    "12345678901234567890|1234567890123456789012|1",
]  # fmt: skip
INFERRED_JSON = [
    "1|2", "1|1.5", "1|" + "9" * 20, "9" * 20 + "|1.5", "9" * 39, "1|true", '1|"x"', 'null|""', '""|1', "1.50|100.1",
    "0.001", "[]", "[]|[1]", "[1,2.5]", '[1,"a"]', "[[1],[]]", "[[1],2]", "[null]", "{}", '{}|{"a":1}', '{"a":{}}',
    "[{}]", '{"a":null}', '{"b":1,"a":2}|{"c":[true],"B2":1,"é":1}', '{"a": 1}|[1, 2]', '{"a":1}|2', '{"":1,"x":2}',
    "true|false", '"1.50"|"22"', '"2020-01-02"', '"2020-01-02T03:04:05Z"', '"2020-01-02 03:04:05"|"x"',
    '[{"a":1},{"b":2}]', "-0", '"1,000"',
]  # fmt: skip


def all_types(kind: str, types: dict[str, list[str]], **options: str | bool | int) -> Case:
    names = [f"c{place}" for place in range(len(types))]
    rows = [", ".join(f"CAST({[*some, 'NULL'][row]} AS {name})" for name, some in types.items()) for row in range(4)]
    schema = ", ".join(f"{name} {data_type}" for name, data_type in zip(names, types, strict=True))
    return write(kind, values(", ".join(names), rows), schema, **options)


def nested(kind: str, select: str = "*", schema: str = NESTED, **options: str | bool | int) -> Case:
    return replace(write(kind, f"SELECT {select} FROM source", schema, **options), source=(NESTED, NESTED_ROWS))


def columns_of(lists: list[str]) -> list[list[str]]:
    """Rows in which each column has the values of one of `lists`, the last one repeated."""
    columns = [values.split("|") for values in lists]
    return [[column[min(row, len(column) - 1)] for column in columns] for row in range(3)]


def types() -> Iterator[Case]:
    settings: list[Options] = [{}, {"timeZone": "Europe/Berlin"}, {"lineSep": "\r\n"}]
    settings += [{"compression": codec} for codec in ["gzip", "bzip2", "deflate", "snappy", "lz4", "none", "rar"]]
    settings += [{"encoding": "ISO-8859-1", "lineSep": "\n"}, {"encoding": "UTF-16LE", "multiLine": True}]
    for options in settings:
        yield all_types("csv", FLAT, header=True, **options)
        yield all_types("json", FLAT, **options)
    yield all_types("csv", FLAT, quoteAll=True)
    yield all_types("csv", FLAT, sep="-", nullValue="NULL")
    yield all_types("csv", FLAT, sep=" ", encoding="UTF-16", multiLine=True)
    yield all_types("csv", FLAT, encoding="US-ASCII")
    yield nested("csv")
    yield nested("json")
    yield nested("json", ignoreNullFields=False)
    yield all_types("json", FLAT, ignoreNullFields=False, writeNonAsciiCharacterAsCodePoint=True)
    keys = (f"CAST(k AS MAP<{key}, INT>) AS `{key}`" for key in ["INT", "DOUBLE", "DATE", "TIMESTAMP"])
    yield nested("json", f"NULL AS a, {', '.join(keys)}", "")
    yield write("json", f'SELECT {literal("".join(map(chr, range(1, 48))) + chr(127) + chr(0x2028))} AS `a"b`')
    yield write("csv", "SELECT NULL AS a")
    for kind in ["csv", "json", "text"]:
        yield write(kind, values("a", ["'x'", "NULL", "''", "'y z '"]), "a STRING")
        yield write(kind, "SELECT 'x' AS a FROM range(0)", "a STRING", compression="snappy")
    yield write("csv", "SELECT 1 AS `a,b`, 2 AS ` c` FROM range(0)", header=True)
    yield write("text", values("a", ["'x'", "'y'"]), lineSep="<>", compression="gzip")
    yield write("text", "SELECT 1 AS a")
    yield write("text", "SELECT 'a' AS a, 'b' AS b")

    numeric = ["TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(7,2)", "BOOLEAN", "STRING"]
    times = [time.replace("_", " ") for time in TIMES.split()]
    for texts, kinds in [
        ([*NUMBERS.split(), " 1", "1 ", " 1.5 "], numeric),
        (times, ["DATE", "TIMESTAMP", "TIMESTAMP_NTZ"]),
    ]:
        schema = ", ".join(f"c{place} {kind}" for place, kind in enumerate(kinds))
        yield csv(
            "\n".join("|".join([value] * len(kinds)) for value in texts), schema, sep="|", timeZone="Europe/Berlin"
        )
        for quote in ["", '"']:
            lines = (",".join(f'"c{place}":{quote}{value}{quote}' for place in range(len(kinds))) for value in texts)
            yield json_("\n".join(f"{{{line}}}" for line in lines), schema)
    yield json_(
        '{"a":"AQI="}\n{"a":"AQI","b":1}\n{"a":""}\n{"a":"A*=="}\n{"a":1}\n{"a":"AQID AQ=="}', "a BINARY, b INT"
    )
    yield csv(
        "1|2|NA\nx|y|-\n", "a DOUBLE, b FLOAT, c DOUBLE", sep="|", nanValue="NA", positiveInf="x", negativeInf="2"
    )


def patterns() -> Iterator[Case]:
    for pattern, texts in PATTERNS.items():
        lines = "\n".join("|".join([value] * 4) for value in texts.split("|"))
        formats = {"dateFormat": pattern, "timestampFormat": pattern, "timestampNTZFormat": pattern}
        yield csv(lines, "s STRING, d DATE, t TIMESTAMP, n TIMESTAMP_NTZ", sep="|", timeZone="Asia/Kolkata", **formats)
    moments = ["2024-02-29 00:05:09.123456", "1850-12-31 12:00:00", "-0044-03-15 23:59:59.9", "+12345-07-04 13:00:00"]
    for pattern in WRITTEN_PATTERNS:
        for zone in ["America/St_Johns", "UTC", "+08:00"]:
            rows = values("t", [f"CAST('{moment}' AS TIMESTAMP)" for moment in moments])
            yield write("csv", rows, "t STRING", timestampFormat=pattern, timeZone=zone)
    date, local = "SELECT DATE'2020-01-02' AS d", "SELECT TIMESTAMP_NTZ'2020-01-02 03:04:05' AS t"
    for pattern in ["yyyy[ HH]", "yyyy HH", 'dd"MM', "YYYY", "yyyy'", "ddd", "I", "MMMMM", "]"]:
        yield write("json", date, dateFormat=pattern)
    for pattern in ["HH[XXX]", "HHXXX"]:
        yield write("json", local, timestampNTZFormat=pattern)
    for fallback in [True, False]:
        lines = "02/01/2020,02/01/2020\n2020-01-02,2020-01-02\n"
        formats = {"dateFormat": "dd/MM/yyyy", "timestampFormat": "dd/MM/yyyy"}
        yield csv(lines, "d DATE, t TIMESTAMP", enableDateTimeParsingFallback=fallback, **formats)


def inference() -> Iterator[Case]:
    table = "\n".join("|".join(row) for row in columns_of(INFERRED_CSV))
    settings: list[Options] = [{}, {"preferDate": False}, {"dateFormat": "dd/MM/yyyy"}, {"nullValue": "1"}]
    settings += [{"timestampFormat": "yyyy-MM-dd HH:mm:ss"}, {"multiLine": True, "ignoreLeadingWhiteSpace": True}]
    for options in settings:
        yield csv(table, "", "*", sep="|", inferSchema=True, **options)
    yield csv("a,A,,b,b,NA, c\n1,2,3,4,5,6,7\n", header=True, nullValue="NA")
    yield csv("a,b\n1,2\na,b\n3\n4,5,6\n", header=True, inferSchema=True)
    yield csv({"1.csv": b"a,b\n1,2\n", "2.csv": b"c,d,e\n3,4,5\n"}, select="sum(length(e))", header=True)
    yield csv("a,b\n", header=True, inferSchema=True)
    documents = "\n".join(
        "{" + ",".join(f'"c{place:02}":{value}' for place, value in enumerate(row)) + "}"
        for row in columns_of(INFERRED_JSON)
    )
    yield json_(documents)
    for option in ["primitivesAsString", "prefersDecimal", "dropFieldIfAllNull", "inferTimestamp"]:
        yield json_(documents, "", "*", **{option: True})
    for mode in MODES:
        for other in [
            '{"b":1,',
            "2",
            '[{"b":1},{"c":2}]',
            '[{"b":1},2]',
            "null",
            "[]",
            '[[{"b":1}]]',
            '{"b":1}{"c":2}',
        ]:
            yield json_(f'{{"a":1}}\n{other}\n', mode=mode)
    yield json_('{"a":1}\nnope\n', columnNameOfCorruptRecord="bad")
    yield json_('{"a":1,"A":2}\n')


def damage() -> Iterator[Case]:
    table, documents = "1,a,2020-01-02\nx,b,2020-01-03\n3,c\n4,d,2020-01-05,more\n5,e,never\n", '{"a":1,"b":"x"}\n'
    documents += '{"a":"x","b":"y"}\n{"a":3,"b":\n[{"a":4},{"a":5.5}]\n\n7\n{"a":6,"c":[1,"x"],"b":"z"}\n'
    for mode in MODES:
        for select in ["*", "a", "b", "count(*)", "a, _corrupt_record"]:
            yield csv(table, f"a INT, {BAD}, b STRING, c DATE", select, mode=mode)
            yield json_(documents, f"a INT, {BAD}, b STRING, c ARRAY<INT>", select, mode=mode)
        for select in ["*", "b", "count(*)"]:
            yield csv(table, f"a INT, b STRING, c DATE, {BAD}", select, mode=mode, multiLine=True)
        yield json_('[{"a":1},\n{"a":"x"}]\n', f"a INT, {BAD}", mode=mode, multiLine=True)
    for kind in [csv, json_]:
        yield kind(table, f"a INT, {BAD}", "_corrupt_record")
        yield kind(table, "a INT, _corrupt_record INT")
    for header in ["a,b", "A,B", "b,a", "a", "a,b,c"]:
        for select in ["*", "a"]:
            yield csv(f"{header}\n1,2\n", "a INT, b INT", select, header=True, enforceSchema=False)
    yield csv("1,2,3\n", maxColumns=2)
    yield csv("1,2,3\n", maxColumns=3)
    yield csv("abc,d\n", maxCharsPerColumn=2)
    yield csv("abc,d\n", maxCharsPerColumn=3)
    yield json_(
        '{"a":1,"a":2,"s":{"x":1},"s":{"y":2},"m":{"k":1,"k":2}}', "a INT, s STRUCT<x: INT, y: INT>, m MAP<STRING, INT>"
    )
    yield json_('{"a":{ "b": ["é\\ud83d\\ude42", 1.50, -0, 1e30, null] }}', "a STRING", encoding="UTF-8")
    yield json_('{"m":{"1":2}}', "m MAP<INT, INT>")
    yield json_('{"A":1,"a\\u0062":2}', "a INT, ab INT")
    yield json_('{"b":1,"a":' + "[" * 1000 + "]" * 1000 + '}\n{"b":2,"a":' + "[" * 999 + "]" * 999 + "}", "b INT")


def as_people_save_them() -> Iterator[Case]:
    people, packed = PEOPLE.encode(), gzip.compress(PEOPLE.encode(), mtime=0)
    variants = [people, b"\xef\xbb\xbf" + people, people.rstrip(), b"\n \n" + people.replace(b"\n", b"\n\n")]
    variants += [people.replace(b"\n", end) for end in [b"\r\n", b"\r"]]
    variants += [people.replace(b", Jr", b",\nJr").replace(b"\n", end) for end in [b"\n", b"\r\n", b"\r"]]
    variants += [people + b",,,\n", b"Report\n" + people, people[:50], PEOPLE.encode("latin-1")]
    for variant in variants:
        for multi_line in [False, True]:
            yield csv(variant, header=True, inferSchema=True, multiLine=multi_line)
    for written, option in [(";", ";"), ("\t", "\t"), ("\t", "\\t"), ("||", "||"), ("§", "§"), ("\x01", "\x01")]:
        yield csv(PEOPLE.replace(",", written), header=True, inferSchema=True, delimiter=option)
    for option in ["", "\\", "\\x"]:
        yield csv(PEOPLE, sep=option)
    yield csv(PEOPLE, quote="ab")
    yield csv('"a ""b"", c",d\n', escape='"', charToEscapeQuoteEscaping='"')
    yield csv(PEOPLE, header="yes")
    yield csv(PEOPLE.replace("\n", "~") + "\n", header=True, lineSep="~")
    yield csv(PEOPLE.replace("\n", "~\n"), lineSep="~")
    yield csv(PEOPLE.replace("\n", "~"), lineSep="~", multiLine=True)
    yield csv(PEOPLE.replace("\n", "\r\n"), header=True, lineSep="\n")
    yield csv(f"# made today\n{PEOPLE}#end\n #4,x,,\n", header=True, comment="#")
    yield csv(PEOPLE.encode("latin-1"), header=True, encoding="ISO-8859-1")
    yield csv(PEOPLE.encode("latin-1"), header=True, encoding="windows-1252")
    yield csv(PEOPLE.encode("utf-16"), header=True, encoding="UTF-16", multiLine=True)
    files = {"a.csv.gz": packed, "b.csv.gz": packed + gzip.compress(b"4,Di,,\n", mtime=0), "c.gz": packed[:-20]}
    files |= {"d.gz": packed[:-4], "e.gz": people, "f.bz2": bz2.compress(people), "g.bz2": bz2.compress(people)[:-20]}
    files |= {"h.deflate": zlib.compress(people), "i.deflate": zlib.compress(people)[:-20], "j.json": people}
    files |= {"k.gz": packed[:-8] + bytes(4) + packed[-4:], "l.GZ": packed, "m.gzip": packed}
    for name, data in files.items():
        yield csv({name: data}, header=True)
    for kind in [csv, json_, text]:
        for data in [b"", b"\n", b"\xef\xbb\xbf"]:
            yield kind(data, "a STRING")
    yield json_(PEOPLE, "id INT")

    documents = PEOPLE_JSON.encode()
    for variant in [b"\xef\xbb\xbf" + documents, documents.replace(b"\n", b"\r\n\r\n"), documents[:-4]]:
        yield json_(variant)
    yield json_(PEOPLE_JSON.encode("latin-1"))
    yield json_(PEOPLE_JSON.encode("latin-1"), encoding="ISO-8859-1", lineSep="\n")
    yield json_(PEOPLE_JSON.replace("\n", "<>"), lineSep="<>")
    pretty = json.dumps([json.loads(line) for line in PEOPLE_JSON.splitlines()], indent=2).replace("3", "3.10").encode()
    for schema in ["", "id STRING, tags STRING"]:
        for variant in [pretty, b"\xef\xbb\xbf" + pretty.replace(b"\n", b"\r\n"), documents]:
            yield json_(variant, schema, multiLine=True)
        yield json_({"a.json.gz": gzip.compress(pretty, mtime=0)}, schema, multiLine=True)
        yield json_(pretty.decode().encode("utf-16-le"), schema, multiLine=True, encoding="UTF-16LE")
    yield json_(pretty[:-9], f"id INT, {BAD}", multiLine=True)
    yield json_(pretty, f"id INT, {BAD}")

    lines = b"\xef\xbb\xbfone\r\n\ntwo\rthree \xff\n\nfour"
    yield text(lines)
    yield text(lines, select="count(*)")
    yield text(lines, wholetext=True)
    yield text(lines, lineSep="\n")
    yield text("a|||b||", lineSep="||")
    yield text({"a.txt.gz": packed}, wholetext=True)
    yield text(lines, "a INT")


def cases() -> list[Case]:
    return [*types(), *patterns(), *inference(), *damage(), *as_people_save_them()]
