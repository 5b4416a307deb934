"""The page while its driver starts, works and goes."""

import pytest
from playwright.sync_api import expect

from e2e.browser.support import JOIN, start_driver


def test_a_new_driver_says_what_each_view_will_show(tab):
    with start_driver("local[1]") as driver:
        tab.page.goto(driver.site.url)
        expect(tab.page.locator("header")).to_contain_text("Running")
        empty = {"SQL": "No query", "Jobs": "No job", "Stages": "No stage", "Timeline": "No task", "Storage": "Nothing"}
        for view, text in empty.items():
            tab.link_to(view).click()
            expect(tab.page.locator(".empty")).to_contain_text(text)
        tab.page.goto("about:blank")


def test_it_follows_a_job_and_keeps_scroll_focus_and_selection(tab, tmp_path):
    with start_driver("local[2]") as driver:
        for _ in range(10):
            driver.spark.sql(JOIN).collect()
        rows = tab.rows("Jobs")
        with driver.held_query(tmp_path / "open"):
            tab.open(driver.site, "jobs")
            expect(rows.first).to_contain_text("Running")
            expect(rows.first).to_contain_text("3 / 4")
            count, oldest = rows.count(), rows.last
            oldest.get_by_role("link").first.focus()
            oldest.locator(".wide").evaluate("cell => getSelection().selectAllChildren(cell)")
            observe = "(it => [it.href, `${getSelection()}`, it.getBoundingClientRect().top])(document.activeElement)"
            focused, selected, top = tab.page.evaluate(observe)
            assert "finished" in selected
            assert tab.page.evaluate("scrollY") > 0
        expect(rows).not_to_have_count(count)
        expect(rows.filter(has_text="Running", has_not_text="Succeeded")).to_have_count(0)
        assert tab.page.evaluate(observe) == [focused, selected, pytest.approx(top, abs=1)]
        tab.page.goto("about:blank")


def test_a_running_task_grows_though_nothing_happens(tab, tmp_path):
    conf = {"spark.executor.heartbeatInterval": "100s"}
    with start_driver("local[2]", conf) as driver, driver.held_query(tmp_path / "open"):
        tab.open(driver.site, f"stages/{driver.site.stages('running')[0]['stageId']}/0?status=running")
        duration = tab.rows("Tasks").locator(".gauge")
        expect(duration).not_to_have_text(duration.text_content())
        tab.page.goto("about:blank")


def test_an_idle_driver_is_asked_only_for_its_summary_and_nothing_from_a_hidden_tab(tab):
    def set_hidden(hidden):
        tab.page.evaluate(
            """value => {
                Object.defineProperty(document, "hidden", { value, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )

    with start_driver("local[1]", {"spark.executor.heartbeatInterval": "100s"}) as driver:
        tab.page.clock.install()
        tab.open(driver.site, "jobs")
        tab.page.clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + 3600)
        set_hidden(True)
        tab.page.evaluate("() => { const real = fetch; asked = []; fetch = (url) => (asked.push(url), real(url)) }")
        tab.page.clock.run_for(60_000)
        assert tab.page.evaluate("asked") == []

        set_hidden(False)
        tab.page.clock.resume()
        tab.page.wait_for_function("() => asked.length > 2")
        assert {url.rsplit("/", 1)[1] for url in tab.page.evaluate("asked")} == {"summary"}
        tab.page.goto("about:blank")


def test_it_says_when_the_driver_has_gone_and_keeps_what_it_has(tab):
    with start_driver("local[1]") as driver:
        driver.spark.sql(JOIN).collect()
        tab.open(driver.site, "sql")
        expect(tab.page.locator("header")).to_contain_text("Live")
    gone = tab.notice("The driver has gone")
    expect(gone).to_contain_text("This is how things stood")
    expect(tab.page.locator("header")).not_to_contain_text("Live")
    tab.link_to("Jobs").click()
    expect(gone).to_contain_text("was not loaded")
    tab.page.go_back()
    expect(tab.rows("Queries")).to_contain_text("AS finished")
    tab.expected.append("net::ERR_")
