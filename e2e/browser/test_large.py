"""With 100,000 tasks and 1,000 jobs, neither the page nor the answers that it gets grow with them."""

import pytest
from playwright.sync_api import expect

from e2e.browser.support import Site, start_driver
from e2e.harness.history import logging_to

MAX_ELEMENTS = 7000
MAX_RESPONSE_BYTES = 2 << 20


@pytest.fixture(scope="module")
def driver(logs):
    with start_driver("local[4]", logging_to(logs, "large")) as driver:
        for number in range(1000):
            driver.spark.range(number, number + 1, 1, 1).collect()
        driver.spark.sql("SELECT id AS many FROM range(0, 100000, 1, 100000) WHERE rand() < 0.00001").collect()
        yield driver


@pytest.fixture(scope="module", params=["driver", "history"])
def large(request, driver, history):
    if request.param == "driver":
        return driver.site
    summary = driver.site.api("summary")
    history.await_api("large/summary", lambda it: it["sql"] == summary["sql"])
    return Site(history.url, "large")


@pytest.mark.parametrize("view", ["overview", "sql", "jobs", "stages", "timeline", "stages/{stage}/0", "sql/{query}"])
def test_a_view_is_bounded(tab, large, view):
    main = tab.open(large, view.format(stage=large.stages("many")[0]["stageId"], query=large.query("many")))
    expect(main.locator(".card").first).to_be_visible()
    assert main.locator("*").count() < MAX_ELEMENTS
    assert max(len(response.body()) for response in tab.responses) < MAX_RESPONSE_BYTES


def test_tasks_are_sorted_and_paged_across_the_whole_stage(tab, large):
    tab.open(large, f"stages/{large.stages('many')[0]['stageId']}/0")
    expect(tab.card("Timeline")).to_contain_text("100,000 tasks")
    tasks, indexes = tab.card("Tasks"), tab.rows("Tasks").locator("td:first-child")
    tasks.get_by_role("link", name="Index").click()
    expect(indexes).to_have_text([str(index) for index in range(50)])
    tasks.get_by_role("link", name="Last").click()
    expect(indexes).to_have_text([str(index) for index in range(99_950, 100_000)])
    expect(tasks).to_contain_text("99,951\N{EN DASH}100,000 of 100,000")
    tasks.get_by_role("link", name="Index").click()
    expect(indexes.first).to_have_text("99999")
    tasks.get_by_role("link", name="Failed").click()
    expect(tasks).to_contain_text("No task is in that state")


def test_jobs_are_sorted_paged_and_filtered(tab, large):
    tab.open(large, "jobs")
    expect(tab.rows("Jobs").first).to_contain_text("AS many")
    tab.card("Jobs").get_by_role("link", name="Next").click()
    expect(tab.card("Jobs")).to_contain_text("51\N{EN DASH}100 of 1,000")
    tab.card("Jobs").get_by_role("link", name="Job", exact=True).click()
    expect(tab.rows("Jobs").first).to_contain_text("Job 1S")
    tab.page.get_by_role("searchbox").fill("range(777,")
    expect(tab.rows("Jobs")).to_contain_text(["Job 777"])
    expect(tab.rows("Jobs")).to_have_count(1)
