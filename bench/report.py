"""The benchmark's output."""

import sys
from dataclasses import dataclass, field

from bench.peers import ENGINES, Failure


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


class Race(Checklist):
    """The seconds of each of `ENGINES`. It is met if Firesteel answers each case, faster than all peers that do."""

    more_columns: tuple[str, ...] = ()

    def add_times(self, label: str, times: list[float | Failure], *more: str) -> None:
        """Adds a row. Its speed-up is over the faster peer."""
        *peers, ours = times
        best = min((seconds for seconds in peers if not isinstance(seconds, Failure)), default=None)
        is_ahead = not isinstance(ours, Failure) and (best is None or ours < best)
        speedup = "" if best is None or isinstance(ours, Failure) else f"{best / ours:.1f}x"
        self.rows.append([label, *map(duration, times), (speedup + " MISSES" * (not is_ahead)).strip(), *more])
        self.met &= is_ahead

    def markdown(self) -> str:
        """The table, under its title and verdict."""
        verdict = "the fastest in every case" if self.met else "MISSES a target"
        return table(f"{self.title}: {verdict}", ["", *ENGINES, "Speed-up", *self.more_columns], self.rows)


class Breakdown(Race):
    """The parts of a sum, for the last few of `ENGINES`. Only the sum has a target."""

    def add_times(self, label: str, times: list[float | Failure], *more: str) -> None:
        super().add_times(label, times, *more)
        self.rows[-1][-1], self.met = self.rows[-1][-1].replace("MISSES", "slower"), True

    def markdown(self) -> str:
        """The table, under its title."""
        return table(self.title, ["", *ENGINES[2 - len(self.rows[0]) :], "Speed-up"], self.rows)


def duration(seconds: float | Failure) -> str:
    if isinstance(seconds, Failure):
        return str(seconds)
    return f"{seconds * 1e3:.1f} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def table(title: str, header: list[str], rows: list[list[str]]) -> str:
    """A Markdown table whose columns line up as text too."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (width - 1) + ":" for width in widths]
    lines = ["| " + " | ".join(map(str.rjust, row, widths)) + " |" for row in [header, rule, *rows]]
    return "\n".join([title, "", *lines, ""])


def progress(step: str) -> None:
    """Says on stderr what is being measured."""
    print(f"bench: {step}", file=sys.stderr, flush=True)
