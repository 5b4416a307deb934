"""The performance page's chart and list of losses follow from its tables."""

import re
from pathlib import Path

from bench import page
from bench.peers import Failure
from bench.report import Breakdown, Checklist, Race


def test_the_chart_and_the_losses_are_those_of_the_tables() -> None:
    text = page.PAGE.read_text()
    assert page.with_block(text, "losses", page.losses(text)) == text, "run python -m bench.page"
    assert (page.PAGE.parent / page.CHART).read_text() == page.chart(text), "run python -m bench.page"


def test_a_part_replaces_its_own_tables_and_every_kind_of_loss_is_listed(tmp_path: Path) -> None:
    race, cases, totals = Race("Race"), Breakdown("Cases"), Checklist("Totals")
    race.add_times("won", [9.0, 2.0, 1.0])
    race.add_times("narrow", [9.0, 0.999, 1.0])
    race.add_times("failed", [9.0, 2.0, Failure("fails")])
    cases.add_times("Q1", [1.0, 2.0])
    totals.add("All: Spark", "9.0 s against 3.0 s, 3.0x", "at least 4x", met=False)
    totals.add("All: Sail", "6.0 s against 3.0 s, 2.0x (without 1 it fails)", "at least 1x")
    totals.add("Growth", "1.0 s, then 0.5 s: 0.5x", "at most 8x")
    totals.add("Cost", "1.2x", "at most 3x")
    path = tmp_path / "page.md"
    path.write_text("## A b\n" + "".join(f"<!-- bench: {it} -->\nold\n<!-- end -->\n" for it in ["losses", "a", "b"]))

    page.update(path, {"a": "\n".join(it.markdown() for it in [race, cases, totals])})

    text = path.read_text()
    assert text.count("old") == 1
    assert [table.speed_ups() for table in page.tables(text)] == [{"won": 2, "narrow": 0.99}, {"Q1": 0.5}, {"All": 2}]
    assert re.findall(r"(?m)^- (.*)", text) == [
        "[A b](#a-b): Race. **Slower than a peer:** narrow.",
        "[A b](#a-b): Race. **Short of the target:** failed.",
        "[A b](#a-b): Cases. **Slower than a peer:** Q1.",
        "[A b](#a-b): Totals. **Short of the target:** All: Spark.",
    ]
    assert (tmp_path / page.CHART).read_text().count('r="4" class="loss"') == 1
