"""Turns a recipe into cases. A case depends only on the seed, its recipe's name and its number."""

import random
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TypeVar

from e2e.differential.generator.answer import Question
from e2e.differential.generator.grammar import Choice, Grammar, Recipe, Sequence, Token

T = TypeVar("T")
Bindings = dict[str, str]
Rows = list[list[str]]

GRAMMAR = Grammar()
TABLE = "\0"
ZONES = ["UTC", "UTC", "America/Los_Angeles", "Asia/Kolkata", "Europe/Berlin", "Australia/Lord_Howe"]
# Types that hold a value of the first, and that a function may or may not convert back.
NEIGHBOURS = {
    "TINYINT": ["INT", "STRING"],
    "SMALLINT": ["BIGINT", "STRING"],
    "INT": ["BIGINT", "DOUBLE", "DECIMAL(12,1)", "STRING"],
    "BIGINT": ["DECIMAL(20,0)", "DOUBLE", "STRING"],
    "DOUBLE": ["FLOAT", "STRING"],
    "BOOLEAN": ["INT", "STRING"],
    "STRING": ["BINARY"],
    "DATE": ["TIMESTAMP", "TIMESTAMP_NTZ", "STRING"],
    "TIMESTAMP": ["DATE", "TIMESTAMP_NTZ", "STRING"],
    "TIMESTAMP_NTZ": ["DATE", "TIMESTAMP", "STRING"],
}
# The columns of the tables `t` and `u` of a query, after the row number.
QUERY_COLUMNS = {"k": "JOINED", "n": "few", "v": "VALUE", "s": "letter"}
# Below this depth a syntax takes its first alternative, which must not lead back to it.
MAX_SYNTAX_DEPTH = 4


@dataclass(frozen=True)
class Case:
    name: str
    number: int
    # TABLE and an alias stand for each table, whose first row names its columns.
    text: str
    tables: dict[str, Rows]
    zone: str
    rules: set[str]
    is_nested: bool

    def question(self, ansi: bool) -> Question:
        sql = self.text
        for alias, (columns, *rows) in self.tables.items():
            listed = ", ".join(f"({', '.join(row)})" for row in rows)
            sql = sql.replace(TABLE + alias, f"VALUES {listed} AS {alias}({', '.join(columns)})")
        return Question(sql, ansi, self.zone)

    def rows(self, alias: str) -> Rows:
        return self.tables.get(alias, [])[1:]

    def with_rows(self, alias: str, rows: Rows) -> "Case":
        return replace(self, tables=self.tables | {alias: self.tables[alias][:1] + rows})


def parameters(pool: str) -> tuple[str, list[str]]:
    """`map` and its two pools for `map<a,b>`, whose first pool is plain."""
    outer, _, inner = pool.partition("<")
    return outer, inner[:-1].split(",", outer == "map") if inner else []


def sql_type(pool: str) -> str:
    outer, inner = parameters(pool)
    return f"{outer.upper()}<{', '.join(map(sql_type, inner))}>" if inner else GRAMMAR.types[pool]


def members(variable: str) -> list[str]:
    return GRAMMAR.classes[variable.lower().rstrip("0123456789")]


def unify(pattern: str, pool: str) -> Bindings | None:
    if pattern.isupper():
        return {pattern: pool} if pool in members(pattern) else None
    (outer, inner), (wanted, wanted_inner) = parameters(pattern), parameters(pool)
    found = [unify(*pair) for pair in zip(inner, wanted_inner, strict=False)]
    if outer != wanted or None in found:
        return None
    return {name: bound for bindings in found for name, bound in (bindings or {}).items()}


@cache
def calls_that_give(pool: str) -> list[tuple[str, Sequence, Bindings]]:
    calls = ((recipe.name, call) for recipe in GRAMMAR.recipes.values() for call in recipe.calls.usual)
    return [
        (name, call, found) for name, call in calls if call.gives and (found := unify(call.gives, pool)) is not None
    ]


@cache
def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


@dataclass
class Writer:
    """The state of one case."""

    random: random.Random
    height: int
    column_share: float
    # Most cases are tame, because one bad argument hides what a call makes of all the others.
    is_wild: bool
    columns: dict[str, list[str]] = field(default_factory=dict)
    rules: set[str] = field(default_factory=set)
    is_nested: bool = False
    call_depth: int = 0
    syntax_depth: int = 0

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, items: list[T], key: Callable[[T], str] = str) -> T:
        """By rendezvous hashing, so that a new item changes only the cases that take it, and the cache stays good."""
        salt = self.random.getrandbits(64) | 1
        return min(items, key=lambda item: checksum(key(item)) * salt % 2**64)

    def choose(self, choice: Choice, at: str, bindings: Bindings) -> str:
        text = ""
        for _ in range(self.random.choice(choice.repeats)):
            is_rare = self.chance(min(len(choice.rare), 3) * (0.1 if self.is_wild else 0.015))
            alternatives = choice.rare if is_rare else choice.usual
            text += self.write(self.pick(alternatives, lambda it: it.source), at, bindings)
        return text

    def write(self, sequence: Sequence, at: str, bindings: Bindings) -> str:
        text = ""
        for part in sequence.parts:
            if isinstance(part, Token):
                text += self.token(part, at, bindings)
            else:
                text += part if isinstance(part, str) else self.choose(part, at, bindings)
        return text

    def token(self, token: Token, at: str, bindings: Bindings) -> str:
        if token.sigil == "~":
            self.rules.add(token.name)
            return ""
        if token.sigil in "@&":
            return at if token.sigil == "@" else TABLE + "t"
        if token.name in GRAMMAR.texts and token.name not in GRAMMAR.types:
            return self.syntax(GRAMMAR.texts[token.name], at, bindings)
        pool = self.resolve(token.name, bindings)
        if token.sigil == "#":
            return self.null(pool) if self.chance(0.02) else self.value(pool)
        return self.column(self.cells(pool, self.height)) if token.sigil == "%" else self.argument(pool)

    def syntax(self, choice: Choice, at: str, bindings: Bindings) -> str:
        self.syntax_depth += 1
        is_deep = self.syntax_depth > MAX_SYNTAX_DEPTH
        text = self.write(choice.usual[0], at, bindings) if is_deep else self.choose(choice, at, bindings)
        self.syntax_depth -= 1
        return text

    def resolve(self, name: str, bindings: Bindings) -> str:
        """A pool for `name`, with no class or variable left in it."""
        outer, inner = parameters(name)
        if inner:
            return f"{outer}<{','.join(self.resolve(it, bindings) for it in inner)}>"
        if name.isupper():
            if name not in bindings:
                bindings[name] = self.resolve(self.pick(members(name)), bindings)
            return bindings[name]
        return self.resolve(self.pick(members(name)), bindings) if name in GRAMMAR.classes else name

    def null(self, pool: str) -> str:
        return f"CAST(NULL AS {sql_type(pool)})"

    def value(self, pool: str) -> str:
        outer, inner = parameters(pool)
        if not inner:
            return self.choose(GRAMMAR.texts[pool], "", {})
        size = self.random.choice([0, 1, 2, 2, 3, 3, 4, 5])
        if size == 0:
            return f"CAST({outer}() AS {sql_type(pool)})"
        items = self.cells(inner[-1], size)
        if outer == "map":
            keys = dict.fromkeys(self.value(inner[0]) for _ in items)
            items = [f"{key}, {item}" for key, item in zip(keys, items, strict=False)]
        return f"{outer}({', '.join(items)})"

    def cells(self, pool: str, count: int) -> list[str]:
        """Values with some repeats and NULLs."""
        cells: list[str] = []
        for _ in range(count):
            is_repeat = self.chance(0.2) and cells
            cells.append(self.random.choice(cells) if is_repeat else "NULL" if self.chance(0.13) else self.value(pool))
        return [self.null(pool), *cells[1:]] if set(cells) == {"NULL"} else cells

    def column(self, cells: list[str]) -> str:
        name = f"c{len(self.columns) + 1}"
        self.columns[name] = cells
        return name

    def argument(self, pool: str) -> str:
        luck = self.random.random()
        if luck < 0.1 and self.call_depth < 2 and calls_that_give(pool):
            name, call, bindings = self.pick(calls_that_give(pool), lambda it: it[0] + it[1].source)
            self.is_nested = True
            self.call_depth += 1
            text = self.write(call, name, dict(bindings))
            self.call_depth -= 1
            return text
        is_wild = self.is_wild and self.call_depth == 0
        if is_wild and luck > 0.97:
            return "NULL"
        if is_wild and luck > 0.93:
            pool = self.resolve("misfit", {})
        is_column = self.chance(self.column_share)
        cells = self.cells(pool, self.height) if is_column else [self.token(Token("#", pool), "", {})]
        if is_wild and 0.75 < luck <= 0.93 and "<" not in sql_type(pool):
            kind = self.pick(NEIGHBOURS.get(sql_type(pool), ["STRING"]))
            cells = [f"CAST({cell} AS {kind})" for cell in cells]
        return self.column(cells) if is_column else cells[0]

    def query_table(self, bindings: Bindings) -> Rows:
        """Both tables take their keys from the same few, so that joins match."""
        height = self.random.randint(3, 8)
        columns = {name: self.cells(self.resolve(pool, bindings), height) for name, pool in QUERY_COLUMNS.items()}
        keys = self.columns.setdefault("k", columns["k"])
        columns["k"] = [
            self.random.choice(keys) if at and self.chance(0.6) else it for at, it in enumerate(columns["k"])
        ]
        return table(columns, height)


def table(columns: dict[str, list[str]], height: int) -> Rows:
    return [["i", *columns], *([str(at), *(cells[at] for cells in columns.values())] for at in range(height))]


def generate(seed: int, recipe: Recipe, number: int) -> Case:
    rng = random.Random(f"{seed} {recipe.name} {number}")
    is_wild = number % 3 == 2
    if recipe.kind in ("aggregate", "window"):
        writer = Writer(rng, rng.randint(2, 9), 0.95, is_wild)
    else:
        writer = Writer(rng, rng.randint(1, 5), rng.choice([0, 0.6, 0.6, 1]), is_wild)
    zone = rng.choice(ZONES)
    bindings: Bindings = {}
    call = writer.choose(recipe.calls, recipe.name, bindings)
    text = writer.choose(GRAMMAR.texts[recipe.kind], call, bindings)
    tables = {"t": table(writer.columns, writer.height)}
    if recipe.kind == "query":
        tables = {alias: writer.query_table(bindings) for alias in "tu"}
        text = f"WITH t AS ({TABLE}t), u AS ({TABLE}u) {text}"
    elif recipe.kind == "scalar" and not writer.columns and not re.search(r"\bi\b", call):
        text, tables = f"SELECT {call}", {}
    # Both engines take the rows of one partition in their order, unless a DISTINCT aggregate regroups them.
    rules = writer.rules if "DISTINCT" in text else writer.rules - {"summed", "roworder"}
    return Case(recipe.name, number, text, tables, zone, rules, writer.is_nested)
