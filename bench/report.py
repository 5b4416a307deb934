"""The benchmark's output."""

import sys
from dataclasses import dataclass, field


@dataclass
class Report:
    """A table of seconds. The first column is Apache Spark's and the second Firesteel's."""

    title: str
    columns: list[str]
    target: float
    rows: list[list[str]] = field(default_factory=list)
    speedup: float = 0

    def add(self, label: str, seconds: list[float], *, headline: bool = False) -> None:
        """Adds a row. The headline row is the one that is held to the target."""
        speedup = seconds[0] / seconds[1]
        self.rows.append([label, *(f"{value:.2f} s" for value in seconds), f"{speedup:.1f}x"])
        if headline:
            self.speedup = speedup

    @property
    def met(self) -> bool:
        """Whether the headline row reaches the target."""
        return self.speedup >= self.target

    def markdown(self) -> str:
        """The table, under its title and verdict."""
        verdict = f"{self.speedup:.2f}x, which {'meets' if self.met else 'MISSES'} the target of {self.target}x"
        return table(f"{self.title}: {verdict}", ["", *self.columns, "Speed-up"], self.rows)


@dataclass
class Checklist:
    """A table of figures, some of which have a target of their own."""

    title: str
    rows: list[list[str]] = field(default_factory=list)
    met: bool = True

    def add(self, label: str, figure: str, target: str = "", *, met: bool = True) -> None:
        """Adds a row."""
        self.rows.append([label, figure, target if met else f"MISSES: {target}"])
        self.met &= met

    def markdown(self) -> str:
        """The table, under its title and verdict."""
        verdict = "meets every target" if self.met else "MISSES a target"
        return table(f"{self.title}: {verdict}", ["", "Measured", "Target"], self.rows)


def table(title: str, header: list[str], rows: list[list[str]]) -> str:
    """A Markdown table whose columns line up as text too."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (width - 1) + ":" for width in widths]
    lines = ["| " + " | ".join(map(str.rjust, row, widths)) + " |" for row in [header, rule, *rows]]
    return "\n".join([title, "", *lines, ""])


def progress(step: str) -> None:
    """Says on stderr what is being measured."""
    print(f"bench: {step}", file=sys.stderr, flush=True)
