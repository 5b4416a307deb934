"""The recipes in recipes/*.txt, and their language.

An entry is `KIND NAMES: TEMPLATE`, and goes on over indented lines. A line that starts with `--` is a comment.

    pool NAME TYPE      values of one SQL type
    class NAME          the names of pools, of which a hole takes one
    syntax NAME         any other SQL text
    scalar NAME...      calls of each function, which go into `syntax scalar`; `aggregate`, `window`, `generator` and
                        `query` are alike. `*N` among the names gives each N times the cases. A name with a colon is
                        no function's, and always runs.

A template is SQL in which these stand out, but not between single quotes:

    a; b                one of them
    a; b;; c            the same, but those after `;;` are taken less often: they are for what mostly fails
    {a; b}  {a}  {a}*   one of them; a or nothing; a up to three times
    @                   the function's name; in `syntax scalar` and its like, the call
    $name               a value of a pool or class: a constant, a column or a call, at times NULL or of another type
    #name  %name        always a constant, or the text of a syntax; always a column
    $NAME  $NAME2       of a class, the same pool throughout the call
    $array<name>        an array of such values; `$map<name,name>` is alike
    &t                  the table that has the columns, and a row number `i`
    ~rule               a rule of comparison in compare.py
    gives name          ends a call that may be an argument, wherever that pool is wanted
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*' | ;; | }\* | [;{}@] | &t\b | ~[a-z]+ | \ gives\ [\w<>,]+
      | [$\#%] (?: (?:array|map) <[\w<>,]*> | [A-Za-z]\w* )""",
    re.VERBOSE,
)


@dataclass
class Sequence:
    """One alternative. Its parts are text, tokens and choices."""

    source: str = ""
    parts: list["str | Token | Choice"] = field(default_factory=list)
    gives: str | None = None


@dataclass
class Token:
    sigil: str
    name: str


@dataclass
class Choice:
    usual: list[Sequence]
    rare: list[Sequence]
    repeats: range = range(1, 2)


@dataclass
class Recipe:
    name: str
    kind: str
    family: str
    weight: int
    calls: Choice


def parse(template: str) -> Choice:
    # Each open brace has its choice, the list that takes its next alternative, and where that one starts.
    top = Choice([Sequence()], [])
    stack, end = [(top, top.usual, 0)], 0
    for match in [*TOKEN.finditer(template), None]:
        token, start = (match[0], match.start()) if match else ("", len(template))
        choice, alternatives, since = stack[-1]
        current = alternatives[-1]
        text = template[end:start]
        text = text.lstrip() if end == since and template[end - 1 : end] != "{" else text
        current.parts.append(text.rstrip() if token.startswith("~") else text)
        current.source, end = template[since:start].strip(), start + len(token)
        if token in (";", ";;"):
            alternatives = choice.rare if token == ";;" else alternatives
            alternatives.append(Sequence())
            stack[-1] = (choice, alternatives, end)
        elif token == "{":
            current.parts.append(inner := Choice([Sequence()], []))
            stack.append((inner, inner.usual, end))
        elif token.startswith("}"):
            if token == "}*" or len(choice.usual + choice.rare) == 1:
                choice.repeats = range(4 if token == "}*" else 2)
            stack.pop()
            assert stack, f"a brace too many in {template}"
        elif token.startswith(" gives "):
            current.gives = token.removeprefix(" gives ")
        elif token:
            current.parts.append(token if token.startswith("'") else Token(token[0], token[1:]))
    assert len(stack) == 1, f"an open brace in {template}"
    return top


class Grammar:
    def __init__(self) -> None:
        self.types: dict[str, str] = {}
        self.texts: dict[str, Choice] = {}
        self.classes: dict[str, list[str]] = {}
        self.recipes: dict[str, Recipe] = {}
        for path in sorted(Path(__file__).with_name("recipes").glob("*.txt")):
            text = re.sub(r"(?m)^\s*--.*\n", "", path.read_text(encoding="utf-8"))
            for entry in filter(None, re.sub(r"\n +", " ", text).split("\n")):
                head, template = entry.split(": ", 1)
                self.add(path.stem, template, *head.split())

    def add(self, family: str, template: str, kind: str, *names: str) -> None:
        if kind in ("class", "pool", "syntax"):
            assert names[0] not in self.texts | self.classes, f"{names[0]} is defined twice"
        if kind == "class":
            self.classes[names[0]] = [pool for name in template.split() for pool in self.classes.get(name, [name])]
        elif kind in ("pool", "syntax"):
            self.texts[names[0]] = parse(template)
            if kind == "pool":
                self.types[names[0]] = " ".join(names[1:])
        else:
            weights = [name for name in names if re.fullmatch(r"\*\d+", name)]
            for name in (name for name in names if name not in weights):
                assert name not in self.recipes, f"{name} has two recipes"
                self.recipes[name] = Recipe(name, kind, family, int(weights[0][1:]) if weights else 1, parse(template))
