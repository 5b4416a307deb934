"""A case for CSV, JSON or text: files to read or rows to write, and the SQL that does it on any engine."""

from dataclasses import dataclass, field

Options = dict[str, str | bool | int]


@dataclass
class Case:
    """`$TMP` stands for a folder. It holds `files`, or else what `write` writes. The last of `read` gives rows.

    `write` may query `source`, which is a schema and lines of JSON.
    """

    read: list[str]
    files: dict[str, bytes] = field(default_factory=dict)
    write: str | None = None
    source: tuple[str, str] | None = None

    def writing(self) -> list[str]:
        """The statements that write. The text of `source` must be in `$TMP.json`."""
        view = (
            self.source
            and f"CREATE OR REPLACE TEMPORARY VIEW source ({self.source[0]}) USING json OPTIONS (path '$TMP.json')"
        )
        return [statement for statement in [view, self.write] if statement]


def literal(value: str | bool | int) -> str:
    text = value if isinstance(value, str) else str(value).lower()
    return "'" + "".join(f"\\u{ord(c):04x}" if c < " " else "\\" + c if c in "\\'" else c for c in text) + "'"


def using(kind: str, options: Options) -> str:
    listed = "".join(f", {key} {literal(value)}" for key, value in options.items())
    return f"USING {kind} OPTIONS (path '$TMP'{listed})"


def reading(kind: str, schema: str, select: str, options: Options) -> list[str]:
    columns = f" ({schema})" if schema else ""
    view = f"CREATE OR REPLACE TEMPORARY VIEW t{columns} {using(kind, options)}"
    return [view, f"SELECT {select} FROM t"]


def read(
    kind: str, data: str | bytes | dict[str, bytes], schema: str = "", select: str = "*", **options: str | bool | int
) -> Case:
    """Reads one file, or several by their names. With no schema, it is inferred."""
    files = data if isinstance(data, dict) else {f"a.{kind}": data.encode() if isinstance(data, str) else data}
    return Case(reading(kind, schema, select, options), files)


def write(kind: str, rows: str, schema: str = "", **options: str | bool | int) -> Case:
    """Writes the result of the query `rows`, and reads it back with the same options."""
    statement = f"INSERT OVERWRITE DIRECTORY {using(kind, options)} {rows}"
    return Case(reading(kind, schema, "*", options), write=statement)


def values(columns: str, rows: list[str]) -> str:
    """A query that gives `rows` in their order, in one task."""
    numbered = ", ".join(f"({number}, {row})" for number, row in enumerate(rows))
    return f"SELECT {columns} FROM (SELECT * FROM VALUES {numbered} AS t(n, {columns}) ORDER BY n LIMIT {len(rows)})"
