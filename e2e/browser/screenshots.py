"""Takes the manual's screenshots, of TPC-H: `PROFILE=release python -m e2e.browser.screenshots [QUERY...]`."""

import os
import sys
import tempfile

from e2e.browser.support import Site, Tab, start_chromium
from e2e.harness.engine import run_sql
from e2e.harness.history import history_server, logging_to
from e2e.harness.paths import ROOT
from e2e.harness.tpch import QUERIES, Tpch


def main() -> None:
    tpch = Tpch(os.environ.get("PROFILE", "dev"))
    script = tpch.script(tpch.tables(), queries=[int(number) for number in sys.argv[1:]] or QUERIES)
    with tempfile.TemporaryDirectory() as logs:
        conf = {"spark.app.name": "tpch"} | logging_to(logs, "tpch")
        run_sql("-e", script, conf=conf, master="local-cluster[2,2,1024]").check_returncode()
        with history_server(logs) as server, start_chromium() as browser:
            server.await_api("tpch")
            site, tab = Site(server.url, "tpch"), Tab(browser.new_page(viewport={"width": 1200, "height": 600}))
            tab.open(site)
            tab.page.screenshot(path=ROOT / "docs/images/ui-overview.png", full_page=True)
            tab.page.set_viewport_size({"width": 1200, "height": 900})
            tab.open(site, f"sql/{site.query('o_shippriority')}")
            tab.page.screenshot(path=ROOT / "docs/images/ui-plan.png")


if __name__ == "__main__":
    main()
