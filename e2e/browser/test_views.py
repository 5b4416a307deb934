"""Each view of a running, a finished and a failed job, on the driver and from the event log."""

import re

import pytest
from playwright.sync_api import expect

from e2e.browser.support import HTML, SECRET, Site

TABS = ["overview", "sql", "jobs", "stages", "timeline", "executors", "storage", "settings", "startup"]
STATES = {"running": "Running", "finished": "Succeeded", "failed": "Failed"}
CAUSE = f"{HTML} cannot log in with *********(redacted), row 0"


def every_view(site):
    stages = site.api("stages")
    return [
        *TABS,
        *(f"sql/{query['id']}" for query in site.api("sql")),
        *(f"jobs/{job['jobId']}" for job in site.api("jobs")),
        *(f"stages/{stage['stageId']}/{stage['attemptId']}" for stage in stages),
        *(f"storage/{dataset['id']}" for dataset in site.api("storage/rdd")),
    ]


def check_every_view(tab, site):
    main = tab.open(site)
    for view in every_view(site):
        tab.page.evaluate(
            "hash => new Promise(done => { addEventListener('hashchange', () => done()); location.hash = hash })",
            f"#/{site.id}/{view}",
        )
        expect(main).to_have_attribute("aria-busy", "false")
        assert main.locator(".card, .title").count(), view
        assert not re.search(r"\b(undefined|NaN|null|object Object)\b", main.text_content()), view
        assert not main.locator("img, script").count(), view
        assert SECRET not in tab.page.content(), view
        assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
    expect(tab.page.locator("header")).to_contain_text(HTML)
    assert not [response.url for response in tab.responses if SECRET.encode() in response.body()]


def test_every_view_is_whole_keeps_html_as_text_and_gets_no_secret(tab, site):
    check_every_view(tab, site)


@pytest.mark.parametrize("application", ["succeeded", "failed"])
def test_so_is_every_view_of_an_ended_application_in_a_narrow_dark_window(tab, history, application):
    tab.page.set_viewport_size({"width": 380, "height": 700})
    tab.page.emulate_media(color_scheme="dark")
    check_every_view(tab, Site(history.url, application))
    expect(tab.page.locator("body")).to_have_css("background-color", "rgb(18, 20, 24)")


@pytest.mark.parametrize("job", STATES)
def test_a_query_leads_to_its_stage_and_that_to_its_job(tab, site, job):
    query, stage = site.query(job), site.stages(job)[-1]
    main = tab.open(site, "sql")
    row = tab.rows("Queries").filter(has_text=f"AS {job}")
    expect(row).to_contain_text(STATES[job])
    row.get_by_role("link").click()

    expect(main.locator(".title")).to_contain_text(f"Query {query}{STATES[job]}")
    expect(tab.card("Text")).to_contain_text(f"AS {job}")
    expect(tab.rows("Plan")).to_have_count(len(site.api(f"sql/{query}")["nodes"]))
    expect(tab.card("Stage graph").get_by_role("link")).to_have_count(len(site.stages(job)))
    tab.card("Stage graph").get_by_role("link", name=f"Stage {stage['stageId']} ").click()

    expect(main.locator(".title")).to_contain_text(f"Stage {stage['stageId']}{STATES[job]}")
    expect(tab.rows("Tasks")).to_have_count(stage["numTasks"])
    expect(tab.rows("Tasks").filter(has_text=STATES[job]).first).to_be_visible()
    expect(tab.card("Timeline").locator(".bar")).to_have_count(stage["numTasks"])
    expect(tab.rows("Quantiles").filter(has_text="Duration")).to_have_count(0 if job == "failed" else 1)
    expect(tab.rows("Plan").first).to_contain_text(f"Stage {stage['stageId']}")
    main.locator(".title").get_by_role("link", name="Job").click()

    expect(main.locator(".title")).to_contain_text(f"Job {stage['jobIds'][0]}{STATES[job]}")
    expect(tab.rows("Stages").first).to_contain_text(f"Stage {stage['stageId']}{STATES[job]}")


def test_the_overview_starts_with_the_cause_of_a_failure_and_leads_to_the_task(tab, site):
    first = tab.open(site).locator("> *").first
    expect(first.get_by_role("heading")).to_have_text(f"Query {site.query('failed')} failed")
    expect(first).to_contain_text(CAUSE)
    expect(tab.rows("Running stages")).to_contain_text("3 / 4")
    first.get_by_role("link", name="Stage").click()
    expect(tab.notice("The stage failed")).to_contain_text(CAUSE)
    tab.rows("Tasks").locator("summary").click()
    expect(tab.rows("Tasks").locator("pre")).to_contain_text(CAUSE)


@pytest.mark.parametrize("kind", ["skew", "spill", "straggler"])
def test_a_finding_leads_to_its_stage(tab, site, kind):
    main = tab.open(site)
    found = tab.card("Findings").get_by_role("listitem").filter(has=tab.page.locator(".badge", has_text=kind))
    query = tab.page.get_by_role("link", name=f"Query {site.query(kind)}", exact=True)
    if (older := tab.card("Findings").locator("summary")).count():
        older.click()
    found.filter(has=query).last.get_by_role("link", name="Stage").click()
    expect(main.locator(".title")).to_contain_text(f"AS {kind}")
    expect(found).to_have_count(1)
    if kind == "spill":
        expect(tab.rows("Quantiles").filter(has_text="Spill")).to_contain_text("MiB")
    else:
        tab.card("Timeline").locator(".bar.warning").first.hover()
        expect(tab.page.get_by_role("tooltip")).to_contain_text("Succeeded")


def test_a_plan_has_rows_and_times_and_marks_its_dearest_operator(tab, site):
    query = site.query("straggler")
    dearest = max(site.api(f"sql/{query}")["nodes"], key=lambda node: node.get("timeMs", 0))
    tab.open(site, f"sql/{query}")
    marked = tab.card("Plan").locator(".dear").filter(has_text=dearest["nodeName"]).first
    expect(marked.locator(".number")).to_have_text([str(dearest["rows"]), re.compile(r"\d s$"), re.compile(r"\d%$")])


def test_a_lost_executor_has_its_reason(tab, site):
    [lost] = [executor for executor in site.api("allexecutors") if executor.get("isLost")]
    assert "9" in lost["removeReason"]
    tab.open(site)
    expect(tab.notice("1 executor lost")).to_contain_text(lost["removeReason"])
    tab.notice("1 executor lost").get_by_role("link").click()
    expect(tab.rows("Lost and removed")).to_contain_text([f"{lost['id']}Lost"])
    expect(tab.rows("Lost and removed")).to_contain_text(lost["removeReason"])
    expect(tab.rows("Executors").filter(has_text="1 / 1")).to_have_count(1)


def test_the_timeline_zooms_and_a_bar_leads_to_its_stage(tab, site):
    main = tab.open(site, "timeline")
    bars = main.locator(".bar")
    total = sum(site.api("summary")["tasks"].values())
    expect(bars).to_have_count(total)
    box = main.locator(".lane svg").first.bounding_box()
    tab.page.mouse.move(box["x"] + box["width"] * 0.9, box["y"] + 2)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + box["width"] + 5, box["y"] + 2, steps=3)
    tab.page.mouse.up()
    expect(tab.page).to_have_url(re.compile(r"timeline\?from=\d+&to=\d+$"))
    expect(bars).not_to_have_count(total)
    main.get_by_role("link", name="All").click()
    expect(bars).to_have_count(total)
    main.locator(".bar.failed").dispatch_event("click")
    expect(tab.notice("The stage failed")).to_be_visible()


def test_storage_has_the_cached_table_and_its_partitions(tab, site):
    tab.open(site, "storage")
    tab.rows("Storage").get_by_role("link").click()
    expect(tab.rows("Partitions")).to_have_count(site.api("storage/rdd")[0]["numCachedPartitions"])
    expect(tab.page.get_by_role("definition").first).to_contain_text("/ 3")


def test_settings_are_redacted_and_filtered_from_the_keyboard(tab, site):
    tab.open(site)
    tab.link_to("Settings").press("Enter")
    expect(tab.rows("Settings").filter(has_text="spark.motto")).to_have_text(f"spark.motto{HTML}")
    tab.page.keyboard.press("Tab")
    expect(tab.link_to("Start-up")).to_be_focused()
    tab.page.get_by_role("searchbox").press_sequentially("S3A.secret")
    only = ["spark.hadoop.fs.s3a.secret.key*********(redacted)"]
    expect(tab.rows("Settings")).to_have_text(only)
    expect(tab.page.get_by_role("searchbox")).to_be_focused()
    tab.page.reload()
    expect(tab.rows("Settings")).to_have_text(only)


def test_start_up_has_each_step_with_its_duration(tab, site):
    tab.open(site, "startup")
    expect(tab.rows("Start-up").locator("td:first-child")).to_have_text([step["name"] for step in site.api("startup")])
    expect(tab.rows("Start-up").locator("td:nth-child(3)")).to_have_text([re.compile(r"\d (µs|ms|s)$")] * 12)


def test_the_history_lists_how_each_application_ended(tab, busy, history):
    history.await_api("busy")
    tab.page.goto(history.url)
    rows = tab.rows("Applications")
    for text in ["Succeededsucceeded", "Failedfailed", "Incompletebusy"]:
        expect(rows.filter(has_text=text).get_by_role("link")).to_have_text(HTML)
    rows.filter(has_text="Failedfailed").get_by_role("link").click()
    expect(tab.notice("The application failed")).to_contain_text(CAUSE)


@pytest.mark.parametrize("view", ["jobs/9999", "sql/9999", "stages/9999/0", "nowhere"])
def test_a_link_to_nothing_says_so(tab, site, view):
    tab.open(site, view)
    tab.notice("Not found").get_by_role("link").click()
    expect(tab.card("Findings")).to_be_visible()
    tab.expected.append("404")


def test_the_page_works_under_a_path_of_an_ingress(tab, site):
    prefix = f"{site.url}/team/app"

    def proxy(route):
        url = route.request.url
        if url.startswith(prefix):
            route.fulfill(response=route.fetch(url=site.url + url.removeprefix(prefix)))
        else:
            route.fulfill(status=404)

    tab.page.route("**/*", proxy)
    tab.page.goto(f"{prefix}#/{site.id}/jobs", wait_until="commit")
    expect(tab.rows("Jobs")).to_have_count(len(site.api("jobs")))
    expect(tab.page).to_have_url(f"{prefix}/#/{site.id}/jobs")
    tab.page.unroute_all(behavior="ignoreErrors")
    # The browser looks ahead for the page's files before the slash is added.
    tab.expected.append("404")


def test_the_browser_refuses_to_make_markup_of_a_string(tab, site):
    tab.open(site)
    assert tab.page.evaluate("() => { try { document.body.innerHTML = 'x' } catch { return true } }")
    tab.expected.append("TrustedHTML")
