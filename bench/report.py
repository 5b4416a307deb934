"""The benchmark's output."""

import sys
from dataclasses import dataclass, field

from bench.peers import ENGINES, Failure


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
        """The table under its title, as `bench.page` reads it."""
        return f"**{self.title}**\n\n{table(['', *self.columns()], self.rows)}"

    def columns(self) -> list[str]:
        return ["Measured", "Target"]


class Race(Checklist):
    """The seconds of each of `ENGINES`. It is met if Firesteel answers each case, faster than all peers that do."""

    more_columns: tuple[str, ...] = ()

    def add_times(self, label: str, times: list[float | Failure], *more: str) -> None:
        """Adds a row. Its speed-up is over the faster peer."""
        *peers, ours = times
        best = min((seconds for seconds in peers if not isinstance(seconds, Failure)), default=None)
        is_ahead = not isinstance(ours, Failure) and (best is None or ours < best)
        speedup = "" if best is None or isinstance(ours, Failure) else ratio(best / ours)
        self.rows.append([label, *map(duration, times), (speedup + " MISSES" * (not is_ahead)).strip(), *more])
        self.met &= is_ahead

    def columns(self) -> list[str]:
        return [*ENGINES, "Speed-up", *self.more_columns]


class Breakdown(Race):
    """The parts of a sum, for the last few of `ENGINES`. Only the sum has a target."""

    def add_times(self, label: str, times: list[float | Failure], *more: str) -> None:
        super().add_times(label, times, *more)
        self.rows[-1][-1], self.met = self.rows[-1][-1].replace("MISSES", "slower"), True

    def markdown(self) -> str:
        """The table, folded away."""
        header = ["", *ENGINES[2 - len(self.rows[0]) :], "Speed-up"]
        return f"<details><summary>{self.title}</summary>\n\n{table(header, self.rows)}\n</details>\n"


def ratio(speed_up: float) -> str:
    return f"{speed_up:.2f}x" if speed_up < 1 else f"{speed_up:.1f}x"


def duration(seconds: float | Failure) -> str:
    if isinstance(seconds, Failure):
        return str(seconds)
    return f"{seconds * 1e3:.1f} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def table(header: list[str], rows: list[list[str]]) -> str:
    """A Markdown table whose columns line up as text too."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (width - 1) + ":" for width in widths]
    lines = ["| " + " | ".join(map(str.rjust, row, widths)) + " |" for row in [header, rule, *rows]]
    return "\n".join([*lines, ""])


def progress(step: str) -> None:
    """Says on stderr what is being measured."""
    print(f"bench: {step}", file=sys.stderr, flush=True)
