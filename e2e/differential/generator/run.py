"""Runs cases on both engines, and reports their differences."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from e2e.differential.generator.cases import GRAMMAR, Case, generate
from e2e.differential.generator.compare import difference
from e2e.differential.generator.firesteel import Firesteel
from e2e.differential.generator.grammar import Recipe
from e2e.differential.generator.spark import Spark
from e2e.harness.paths import ROOT

SEED, CASES = 1, 20_000
WIDTH = 300
# A random number may overflow its type in one draw and not in the next, and Spark draws once.
DRAWS = 200


def documented_functions() -> set[str]:
    first_cells = re.findall(r"(?m)^\| (`.*?`) \|", (ROOT / "docs" / "functions.md").read_text(encoding="utf-8"))
    return {name.replace("\\|", "|") for cell in first_cells for name in re.findall(r"`([^`]+)`", cell)}


def supported_recipes() -> list[Recipe]:
    documented = documented_functions()
    return [recipe for name, recipe in GRAMMAR.recipes.items() if name in documented or ":" in name]


def first_cases(recipes: list[Recipe], total: int, seed: int = SEED) -> list[Case]:
    """`total` cases, shared among the recipes by weight."""
    rounds = -(-total // sum(recipe.weight for recipe in recipes))
    places = ((number / it.weight, it.name, number) for it in recipes for number in range(rounds * it.weight))
    return [generate(seed, GRAMMAR.recipes[name], number) for _, name, number in sorted(places)[:total]]


def counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


@dataclass
class Difference:
    case: Case
    ansi: bool
    kind: str
    ours: str
    theirs: str

    def __str__(self) -> str:
        question = self.case.question(self.ansi)
        head = f"#{self.case.number}, ANSI {'on' if self.ansi else 'off'}, {question.zone}"
        return f"{head}\n    {question.sql}\n    ours:  {self.ours[:WIDTH]}\n    Spark: {self.theirs[:WIDTH]}"


@dataclass
class Run:
    firesteel: Firesteel
    spark: Spark
    nullability: bool = False
    # The recipes for which both engines gave the same rows, and not only NULLs.
    with_value: set[str] = field(default_factory=set)

    def check(self, case: Case, ansi: bool) -> Difference | None:
        for _ in range(DRAWS if "volatile" in case.rules else 1):
            ours = self.firesteel.answer(case.question(ansi))
            if not (found := difference(case, ansi, ours, self.spark.answer, self.nullability)):
                break
        if found is None and any(row[-1] is not None for row in ours.rows):
            self.with_value.add(case.name)
        return found and Difference(case, ansi, *found)

    def differences(self, cases: Iterable[Case], threads: int) -> list[Difference]:
        """One for each case that differs, in either mode."""
        with ThreadPoolExecutor(threads) as pool:
            return list(filter(None, pool.map(lambda case: self.check(case, True) or self.check(case, False), cases)))

    def shrunk(self, found: Difference) -> Difference:
        """Without the rows that it does not need."""
        for alias in found.case.tables if found.kind != "refused" else []:
            for row in found.case.rows(alias):
                rest = [it for it in found.case.rows(alias) if it != row]
                smaller = self.check(found.case.with_rows(alias, rest), found.ansi) if rest else None
                found = smaller if smaller and smaller.kind == found.kind else found
        return found

    def report(self, differences: list[Difference], examples: int) -> str:
        """The smallest statements of each function, with each kind of difference before a second of any."""
        by_name = defaultdict(list)
        lacking: Counter[str] = Counter()
        for found in sorted(differences, key=lambda it: (it.case.is_nested, len(it.case.question(True).sql))):
            if named := re.search(r"not support the function `(\w+)` yet", found.ours):
                lacking[named[1]] += 1
            else:
                by_name[found.case.name].append(found)
        lines = [f"Refused by name: {counted(lacking)}"] if lacking else []
        for name, own in sorted(by_name.items()):
            kinds: Counter[str] = Counter()
            ranks: list[tuple[int, int]] = []
            for found in own:
                ranks.append((kinds[found.kind], len(ranks)))
                kinds[found.kind] += 1
            lines.append(f"{name}: {counted(kinds)}")
            lines += [f"  {self.shrunk(own[at])}" for _, at in sorted(ranks)[:examples]]
        return "\n".join(lines)
