"""Writes the parts' tables into docs/performance.md, and makes its chart and its list of losses from those tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.chart import Line, svg
from e2e.harness.paths import ROOT

PAGE = ROOT / "docs" / "performance.md"
CHART = "images/speed-up.svg"
HEADING_OR_TABLE = re.compile(r"^## (.+)|^(?:\*\*|<details><summary>)(.+?)(?:\*\*|</summary>)\n\n((?:\|.*\n)+)", re.M)
# Among totals, a speed-up follows a time. Their other ratios, such as those of growth, do not.
SPEED_UP, TOTAL_SPEED_UP = re.compile(r"^([\d.]+)x"), re.compile(r" s, ([\d.]+)x")
FLAG = re.compile(r"\b(MISSES|GROWS|slower)\b")


@dataclass
class Table:
    """A table of the page, under the heading `section`."""

    section: str
    title: str
    header: list[str]
    rows: list[list[str]]

    @property
    def has_totals(self) -> bool:
        """Whether each row is a headline, and not one of many cases."""
        return "Measured" in self.header

    def speed_ups(self) -> dict[str, float]:
        """Over the best peer, by case. Totals have a row for each peer, which is named after a colon."""
        found: dict[str, float] = {}
        for label, *cells in self.rows:
            case = label.partition(": ")[0] if self.has_totals else label
            for match in filter(None, map((TOTAL_SPEED_UP if self.has_totals else SPEED_UP).search, cells)):
                # A narrow loss may have been rounded to a tie.
                is_loss = not self.has_totals and FLAG.search(match.string)
                value = min(float(match[1]), 0.99) if is_loss else float(match[1])
                found[case] = min(value, found.get(case, value))
        return found


def tables(page: str) -> Iterator[Table]:
    section = ""
    for heading, title, lines in HEADING_OR_TABLE.findall(page):
        section = heading or section
        if lines:
            header, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in lines.splitlines())
            yield Table(section, title, header, rows)


def losses(page: str) -> str:
    """A list of the rows that are slower than a peer, or that miss a target."""
    items = []
    for table in tables(page):
        slower = [case for case, value in table.speed_ups().items() if value < 1]
        missed = [row[0] for row in table.rows if row[0] not in slower and FLAG.search(" ".join(row[1:]))]
        link = f"[{table.section}](#{table.section.lower().replace(' ', '-')})"
        for words, cases in ("Slower than a peer", slower), ("Short of the target", missed):
            items += [f"- {link}: {table.title}. **{words}:** {'; '.join(cases)}.\n"] * bool(cases)
    return "".join(items) or "No figure is slower than a peer's, and none misses its target.\n"


def chart(page: str) -> str:
    lines = []
    for table in tables(page):
        found = table.speed_ups()
        if table.has_totals:
            lines += [Line(table.section, case, [value]) for case, value in found.items()]
        elif found:
            lines.append(Line(table.section, table.title, list(found.values())))
    return svg(lines)


def with_block(page: str, name: str, text: str) -> str:
    """`page` with `text` between the markers of `name`."""
    start, end = f"<!-- bench: {name} -->\n", "<!-- end -->"
    before, marker, rest = page.partition(start)
    if not marker:
        raise ValueError(f"the page lacks the line {start}")
    return f"{before}{start}\n{text}\n{rest[rest.index(end) :]}"


def update(path: Path, blocks: dict[str, str]) -> None:
    """Replaces the tables of some parts, and then all that is made from the tables."""
    page = path.read_text()
    for part, text in blocks.items():
        page = with_block(page, part, text)
    path.write_text(with_block(page, "losses", losses(page)))
    (path.parent / CHART).parent.mkdir(exist_ok=True)
    (path.parent / CHART).write_text(chart(page))


if __name__ == "__main__":
    update(PAGE, {})
