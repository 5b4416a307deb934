// Shows the view that the URL names, and keeps it up to date.

import { application, ask, Refusal, Silence } from "./api.js";
import { h, patch } from "./dom.js";
import { clock, count, sum } from "./format.js";
import { href, hrefIn, parts } from "./route.js";
import { applications } from "./views/applications.js";
import { executors } from "./views/executors.js";
import { jobs } from "./views/jobs.js";
import { overview } from "./views/overview.js";
import { settings } from "./views/settings.js";
import { sql } from "./views/sql.js";
import { stages } from "./views/stages.js";
import { startup } from "./views/startup.js";
import { storage } from "./views/storage.js";
import { timeline } from "./views/timeline.js";
import { applicationState, notice } from "./widgets.js";

const VIEWS = [
  { path: "overview", title: "Overview", show: overview },
  { path: "sql", title: "SQL", show: sql, counts: (app) => app.sql },
  { path: "jobs", title: "Jobs", show: jobs, counts: (app) => app.jobs },
  { path: "stages", title: "Stages", show: stages, counts: (app) => app.stages },
  { path: "timeline", title: "Timeline", show: timeline },
  {
    path: "executors",
    title: "Executors",
    show: executors,
    counts: ({ executors: { active, removed, lost } }) => ({ active, removed, lost }),
  },
  { path: "storage", title: "Storage", show: storage },
  { path: "settings", title: "Settings", show: settings },
  { path: "startup", title: "Start-up", show: startup },
];

const [header, main] = ["header", "main"].map((tag) => document.querySelector(tag));
let isHistory;
let timer;
let turn = 0;
let shownPath;

/** Gives what to show. If a step fails, that is what was found before it, and the `error`. */
async function load() {
  const page = {};
  try {
    isHistory ??= Boolean((await ask("version")).body.history);
    const [id, name = "overview", ...ids] = parts();
    if (!id) {
      const { body: all, isStale } = await ask("applications");
      if (!isHistory && all.length) location.replace(hrefIn(all[0].id));
      return { isStale, content: isHistory && applications(all) };
    }
    page.app = { ...(await application(id)), isHistory };
    page.isStale = page.app.isStale;
    page.view = VIEWS.find((view) => view.path === name);
    if (!page.view) throw new Refusal(404, `There is no view named ${name}.`);
    page.content = await page.view.show(page.app, ...ids.map(encodeURIComponent));
  } catch (error) {
    page.error = error;
  }
  return page;
}

function masthead({ app, view, isStale }) {
  const source = isHistory ? "History" : app && !isStale && "Live";
  return [
    h(
      "div.masthead",
      h(
        "a.brand",
        { href: "#/", "aria-label": "Firesteel" },
        h("img", { src: "assets/icon.svg", alt: "" }),
        h("span", "Firesteel"),
      ),
      app && [h("span.application", { title: app.id }, app.name), applicationState(app, isHistory || isStale)],
      h("span.source", source),
    ),
    app &&
      h(
        "nav.tabs",
        { "aria-label": "Views" },
        VIEWS.map((it) => tab(app, it, it === view)),
      ),
  ];
}

function tab(app, view, isCurrent) {
  const counts = view.counts?.(app) ?? {};
  const total = sum(Object.values(counts), (number) => number);
  return h(
    "a",
    { href: href(view.path), "aria-current": isCurrent && "page" },
    view.title,
    total > 0 && h("small", count(total)),
    ["failed", "lost"].map((word) => counts[word] > 0 && h("small.failed", `${count(counts[word])} ${word}`)),
  );
}

function trouble({ app, error, isStale }) {
  if (error instanceof Silence || isStale) {
    if (isHistory) return notice("warning", "The history server does not answer", h("p", "This page keeps trying."));
    const shown = error ? "This view was not loaded before that." : `This is how things stood at ${clock(app?.now)}.`;
    const advice =
      "It has ended, or the connection to it has. If it wrote an event log, the history server has the rest.";
    return notice("warning", "The driver has gone", h("p", `${advice} ${shown}`));
  }
  if (!error) return null;
  if (!(error instanceof Refusal)) console.error(error);
  const back = h(
    "a",
    { href: app ? href() : "#/" },
    app || !isHistory ? "Go to the overview" : "List the applications",
  );
  return notice(
    "failed",
    error.status === 404 ? "Not found" : "This cannot be shown",
    h("pre", error.message),
    h("p", back),
  );
}

async function refresh() {
  clearTimeout(timer);
  const [mine, began] = [++turn, performance.now()];
  const page = await load();
  if (mine !== turn) return;

  const path = location.hash.split("?")[0];
  if (path !== shownPath) main.replaceChildren();
  patch(header, masthead(page));
  patch(main, trouble(page), page.content);
  document.title = [page.view?.title, page.app?.name, "Firesteel"].filter(Boolean).join(" · ");
  if (path !== shownPath) {
    scrollTo(0, history.state?.scroll ?? 0);
    // The link that was followed may have gone with the old view.
    if (shownPath && document.activeElement === document.body) main.focus({ preventScroll: true });
  }
  shownPath = path;
  main.ariaBusy = "false";

  const isFinal = isHistory && page.app?.end && !(page.error instanceof Silence || page.isStale);
  // A large application is asked less often, so that watching it takes little from the driver.
  const pause = Math.max(isHistory ? 5000 : 1000, Math.min(4 * (performance.now() - began), 10_000));
  if (!isFinal) timer = setTimeout(refreshIfVisible, pause);
}

function refreshIfVisible() {
  if (!document.hidden) refresh();
}

function navigate() {
  main.ariaBusy = "true";
  refresh();
}

history.scrollRestoration = "manual";
addEventListener("scrollend", () => history.replaceState({ scroll: scrollY }, ""));
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refreshIfVisible);
navigate();
