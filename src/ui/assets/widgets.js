// The small parts that views are made of. A `tone` is one of the classes running, succeeded, failed, warning and idle.

import { h } from "./dom.js";
import { count } from "./format.js";
import { href, option, withOptions } from "./route.js";

// Spark has several words for one state.
const STATES = {
  ACTIVE: ["running", "Running"],
  RUNNING: ["running", "Running"],
  COMPLETE: ["succeeded", "Succeeded"],
  COMPLETED: ["succeeded", "Succeeded"],
  SUCCEEDED: ["succeeded", "Succeeded"],
  SUCCESS: ["succeeded", "Succeeded"],
  FAILED: ["failed", "Failed"],
  KILLED: ["idle", "Killed"],
  PENDING: ["idle", "Pending"],
  SKIPPED: ["idle", "Skipped"],
};

/** The tone and the word for a state. */
export const describe = (status) => STATES[status] ?? ["idle", "Unknown"];

export const badge = (tone, text) => h("span.badge", { class: tone }, text);

export const state = (status) => badge(...describe(status));

/** A log with no end, or a driver that has gone, does not tell whether the application still runs. */
export const applicationState = (app, isPast) =>
  isPast && app.state === "RUNNING" ? badge("warning", "Incomplete") : state(app.state);

/** A view's heading. What it is `about` gets one line, and the rest shows under the pointer. */
export const title = (text, about, ...more) =>
  h("div.title", h("h1", text), more, h("p", { title: about.slice(0, 2000) }, about.slice(0, 400)));

export const card = (heading, body, ...tools) =>
  h("section.card", { key: heading, "aria-label": heading }, h("div.head", h("h2", heading), tools), body);

export const empty = (text) => h("p.empty", text);

export const note = (...text) => h("p.note", text);

export const notice = (tone, heading, ...body) =>
  h("section.notice", { key: heading, class: tone, role: "status" }, h("h2", heading), body);

/** A row of figures, each [label, value, remark]. */
export const tiles = (...figures) =>
  h(
    "dl.tiles",
    figures
      .filter(Boolean)
      .map(([label, value, remark]) => h("div", h("dt", label), h("dd", value, h("small", remark)))),
  );

/** The counts that are not zero, as in "2 running, 1 failed". */
export const tally = (counts) =>
  Object.entries(counts)
    .flatMap(([word, number]) => (number ? `${count(number)} ${word}` : []))
    .join(", ");

const track = (shares) =>
  h(
    "span.track",
    Object.entries(shares).map(([tone, share]) => h("span", { class: tone, style: `width: ${100 * (share || 0)}%` })),
  );

/** A value beside a bar that is filled to `share`. */
export const gauge = (label, share, tone = "idle") => h("span.gauge", h("span.label", label), track({ [tone]: share }));

export function progress(done, running, total, failed) {
  const bar = track({ succeeded: done / total, running: running / total });
  const label = done === total ? count(total) : `${count(done)} / ${count(total)}`;
  return h("span.gauge", bar, label, failed > 0 && badge("failed", `${count(failed)} failed`));
}

/** One line of an error, which opens to give all of it. */
export const reason = (text) => text && h("details", h("summary.reason", text.slice(0, 300)), h("pre", text));

/** Links that set an option of the URL. `choices` maps each one's text to its value. */
export const chooser = (name, choices, reset = {}) =>
  h(
    "div.buttons",
    Object.entries(choices).map(([text, value]) =>
      h(
        "a.button",
        { href: withOptions({ ...reset, [name]: value }), "aria-current": option(name) === value && "true" },
        text,
      ),
    ),
  );

export const stageHref = ({ stageId, attemptId = 0 }) => href("stages", stageId, attemptId);

export const stageName = ({ stageId, attemptId }) => `Stage ${stageId}${attemptId ? `, retry ${attemptId}` : ""}`;

export const stageLink = (stage) => h("a", { href: stageHref(stage) }, stageName(stage));

export const jobLink = (id) => id !== undefined && h("a", { href: href("jobs", id) }, `Job ${id}`);

export const queryLink = (id) => id !== undefined && h("a", { href: href("sql", id) }, `Query ${id}`);

export const links = (...all) => h("span.links", all);

const tooltip = document.querySelector("#tip");
for (const event of ["pointermove", "hashchange", "scroll"])
  addEventListener(event, () => (tooltip.hidden = true), true);

/** A handler for `onpointermove` that shows `text()` at the pointer. */
export const tip = (text) => (event) => {
  tooltip.textContent = text();
  tooltip.hidden = false;
  const left = Math.min(event.clientX + 12, document.body.clientWidth - tooltip.offsetWidth - 4);
  const below = event.clientY + 16;
  const top = below + tooltip.offsetHeight < innerHeight ? below : below - tooltip.offsetHeight - 24;
  tooltip.style.cssText = `left: ${left}px; top: ${top}px`;
};
