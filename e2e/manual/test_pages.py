"""What can be checked of the manual with no build and no cluster. e2e/suite/test_manual.py runs its examples."""

import re
from pathlib import Path

import pytest

from e2e.harness.manual import FENCED, PAGES, examples, page_name
from e2e.harness.paths import ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=page_name)

# The marks that each language may have, beside `file=NAME`. One that is misspelt would keep its example from running.
MARKS = {"sh": ["", "run"], "yaml": ["", "values"], "text": ["", "output"]}
LANGUAGES = [*MARKS, "sql", "python", "rust", "toml", "xml", "json", "dockerfile"]


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def links(page: Path) -> list[str]:
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def anchors(page: Path) -> list[str]:
    """The headings, as GitHub spells them in a link."""
    return [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in re.findall(r"(?m)^#+ (.*)", prose(page))]


@each_page
def test_every_link_resolves(page: Path) -> None:
    def resolves(link: str) -> bool:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if not resolves(link)] == []


def test_the_index_lists_every_page() -> None:
    index = ROOT / "docs" / "README.md"
    listed = {(index.parent / link.partition("#")[0]).resolve() for link in links(index)}
    assert set(PAGES) - listed == {index, ROOT / "README.md"}


@each_page
def test_every_example_says_what_it_is(page: Path) -> None:
    assert "```" not in prose(page)
    for example in examples(page):
        assert example.language in LANGUAGES, example
        assert example.file or example.mark in MARKS.get(example.language, [""]), example


def test_every_example_in_rust_is_part_of_a_test() -> None:
    tested = "".join((ROOT / "src/examples/tests/examples/manual.rs").read_text().split())
    for example in (example for page in PAGES for example in examples(page) if example.language == "rust"):
        for paragraph in example.text.split("\n\n"):
            assert "".join(paragraph.split()) in tested, paragraph
