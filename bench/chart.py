"""Speed-ups as dots on a logarithmic scale, in SVG that follows the reader's light or dark theme."""

import math
import statistics
from dataclasses import dataclass
from html import escape
from itertools import groupby

WIDTH, LEFT, RIGHT, TOP, LINE_HEIGHT = 920, 296, 690, 64, 22
TICKS = [0.25, 0.5, 1, 2, 4, 8, 16, 32]
TITLE = "Firesteel's speed-up over the best peer"
STYLE = """
svg { --paper: #fff; --ink: #1f2328; --rule: #d8dee4; --win: #0969da; --loss: #cf222e; font: 13px sans-serif }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --rule: #30363d; --win: #58a6ff; --loss: #ff7b72 }
}
rect { fill: var(--paper) }
text { fill: var(--ink) }
line { stroke: var(--rule) }
circle { fill: var(--win); fill-opacity: 0.7 }
.even { stroke: var(--ink) }
.loss { fill: var(--loss) }
"""


@dataclass
class Line:
    """One total, or the cases of one table."""

    section: str
    label: str
    speed_ups: list[float]

    def summary(self) -> str:
        middle, count = statistics.median(self.speed_ups), len(self.speed_ups)
        if count == 1:
            return f"{middle:.1f}x"
        lost = sum(value < 1 for value in self.speed_ups)
        return f"median {middle:.1f}x" + f', <tspan class="loss">{lost} of {count} slower</tspan>' * (lost > 0)


def position(speed_up: float) -> float:
    """Whatever lies beyond the scale is drawn at its end."""
    within = min(max(speed_up, TICKS[0]), TICKS[-1])
    return round(LEFT + (RIGHT - LEFT) * math.log(within / TICKS[0], TICKS[-1] / TICKS[0]), 1)


def svg(lines: list[Line]) -> str:
    shapes, y = [], TOP
    for section, group in groupby(lines, lambda line: line.section):
        shapes.append(f'<text x="12" y="{y + 10}" font-weight="bold">{escape(section)}</text>')
        y += LINE_HEIGHT + 6
        for line in group:
            shapes.append(f'<text x="24" y="{y + 4}">{escape(line.label)}</text>')
            shapes.append(f'<line x1="{LEFT}" x2="{RIGHT}" y1="{y}" y2="{y}"/>')
            radius = 6 if len(line.speed_ups) == 1 else 4
            for value in line.speed_ups:
                kind = ' class="loss"' * (value < 1)
                shapes.append(f'<circle cx="{position(value)}" cy="{y}" r="{radius}"{kind}/>')
            shapes.append(f'<text x="{RIGHT + 14}" y="{y + 4}">{line.summary()}</text>')
            y += LINE_HEIGHT
    scale = []
    for tick in TICKS:
        x, kind = position(tick), ' class="even"' * (tick == 1)
        scale.append(f'<text x="{x}" y="{TOP - 10}" text-anchor="middle">{tick}x</text>')
        scale.append(f'<line x1="{x}" x2="{x}" y1="{TOP - 2}" y2="{y - 8}"{kind}/>')
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" viewBox="0 0 {WIDTH} {y}">',
        f"<title>{TITLE}</title>",
        f"<style>{STYLE}</style>",
        '<rect width="100%" height="100%"/>',
        f'<text x="12" y="24" font-size="16" font-weight="bold">{TITLE}</text>',
    ]
    return "\n".join([*head, *scale, *shapes, "</svg>\n"])
