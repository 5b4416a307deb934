"""The manual's pages, and the examples in them. docs/testing.md says what the words after a fence mean."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from e2e.harness.paths import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^( *)```(\w*)(?: (\S+))?\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Example:
    """A fenced block."""

    language: str
    mark: str
    text: str

    @property
    def file(self) -> str | None:
        """The name that the page gives it, with `file=NAME`."""
        return self.mark.removeprefix("file=") if self.mark.startswith("file=") else None


def examples(page: Path) -> list[Example]:
    """All of a page's, in order."""
    found = FENCED.findall(page.read_text())
    return [Example(language, mark, textwrap.dedent(text)) for _, language, mark, text in found]


def example_file(page: str, name: str) -> str:
    """The text of the example `file=NAME` on a page of docs/."""
    [text] = [example.text for example in examples(ROOT / "docs" / page) if example.file == name]
    return text


def page_name(page: Path) -> str:
    return str(page.relative_to(ROOT))
