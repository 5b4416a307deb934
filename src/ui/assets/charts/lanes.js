// Tasks over time, in a lane for each executor. The server merges short tasks, so the number of bars is bounded.

import { h } from "../dom.js";
import { clock, count, duration, epoch, plural, sum } from "../format.js";
import { option, withOptions } from "../route.js";
import { card, describe, empty, note, stageHref, stageName, tip } from "../widgets.js";

const HUES = 6;
const SHORTEST_SPAN = 2;

/** The card with the timeline of `scope`, which names a stage, a job, a query or nothing. `height` is a guide. */
export async function timelineCard(app, scope, findings, height = 220) {
  const zoom = { from: option("from"), to: option("to") };
  const [timeline, all] = await Promise.all([app.get("timeline", { ...scope, ...zoom }), app.get("allexecutors")]);
  if (!timeline.tasks && !zoom.from) return card("Timeline", empty("No task has started, or none is kept any more."));

  const { from, to } = timeline;
  const span = Math.max(to - from, SHORTEST_SPAN);
  const x = (time) => Math.min(Math.max((100 * (time - from)) / span, 0), 100);
  const slotHeight = Math.floor(Math.min(Math.max(height / sum(timeline.executors, (it) => it.slots), 3), 26));
  const stragglers = new Set(findings.filter((it) => it.kind !== "spill").map((it) => it.taskId));
  const executors = new Map(all.map((executor) => [executor.id, executor]));
  const scale = { x, slotHeight, stragglers, isOneStage: "stage" in scope };
  const ticks = ticksIn(span).map((offset) => ({ offset, x: `${x(from + offset)}%` }));

  const chart = h(
    "div.lanes",
    h(
      "div.axis",
      ticks.map((tick) => h("span", { style: `left: ${tick.x}` }, tick.offset ? duration(tick.offset) : clock(from))),
    ),
    timeline.executors.map((it) => lane(it, executors.get(it.id), ticks, scale, (event) => drag(event, from, span))),
    h("div.brush"),
  );
  const move = (text, start, length) => h("a.button", { href: zoomTo(from + start * span, length * span) }, text);
  const whole = { href: withOptions({ from: null, to: null }), "aria-disabled": !zoom.from && "true" };
  return card(
    "Timeline",
    [
      chart,
      note(
        `${plural(timeline.tasks, "task")} in ${duration(span)}, coloured by stage. Drag to zoom.`,
        Object.entries({ failed: "Failed", warning: "Skewed or straggling", idle: "Killed" }).map(([tone, text]) =>
          h("span.key", { class: tone }, text),
        ),
      ),
    ],
    h(
      "div.buttons",
      [move("Earlier", -0.5, 1), move("Later", 0.5, 1), move("Zoom in", 0.25, 0.5), move("Zoom out", -0.5, 2)],
      h("a.button", whole, "All"),
    ),
  );
}

const zoomTo = (from, span) =>
  withOptions({ from: Math.floor(from), to: Math.ceil(from + Math.max(span, SHORTEST_SPAN)) });

/** Round offsets from the start, about six of them. */
function ticksIn(span) {
  const unit = [3_600_000, 60_000, 1000, 1].find((ms) => span / 7 >= ms) ?? 0.1;
  const step =
    unit * ([1, 2, 5, 10, 20, 30, 50, 100, 200, 500].find((n) => n * unit >= span / 7) ?? Math.ceil(span / 7 / unit));
  return Array.from({ length: Math.ceil((0.94 * span) / step) }, (_, index) => index * step);
}

function lane({ id, slots, bars }, executor, ticks, scale, onpointerdown) {
  const name = id === "driver" ? "Driver" : `Executor ${id}`;
  const [added, removed] = [scale.x(epoch(executor?.addTime) ?? 0), scale.x(epoch(executor?.removeTime) ?? Infinity)];
  const absent = (start, end, text) =>
    start < end &&
    h("rect.absent", { x: `${start}%`, width: `${end - start}%`, height: "100%", onpointermove: tip(text) });
  return h(
    "div.lane",
    { key: id },
    h("span", { class: executor?.isLost && "failed" }, name, executor?.isLost && " (lost)"),
    h(
      "svg",
      {
        height: Math.max(slots, 1) * scale.slotHeight,
        role: "img",
        "aria-label": `The tasks of ${name}`,
        onpointerdown,
      },
      absent(0, added, () => `${name} had not yet registered`),
      absent(removed, 100, () => `${name} had gone: ${executor.removeReason}`),
      ticks.map(({ x }) => h("line", { x1: x, x2: x, y2: "100%" })),
      bars.map((it) => bar(it, scale)),
      scale.slotHeight >= 18 && bars.map((it) => label(it, scale)),
    ),
  );
}

function bar(it, { x, slotHeight, stragglers }) {
  const [tone, word] = describe(it.status);
  const stage = { stageId: it.stage, attemptId: it.attempt };
  const isMarked = it.count === 1 && stragglers.has(it.task) && tone !== "failed";
  const colour = isMarked ? "warning" : ["failed", "idle"].includes(tone) ? tone : `hue${it.stage % HUES}`;
  const what = it.count > 1 ? `${count(it.count)} tasks, from task ${it.task}` : `Task ${it.task}`;
  return h("rect.bar", {
    class: `${colour}${tone === "running" ? " unfinished" : ""}`,
    x: `${x(it.start).toFixed(3)}%`,
    // The shortest task must still show.
    width: `${Math.max(x(it.end) - x(it.start), 0.12).toFixed(3)}%`,
    y: it.slot * slotHeight,
    height: slotHeight - (slotHeight > 8 ? 2 : 1),
    onpointermove: tip(() => `${what}\n${stageName(stage)}\n${word}, ${duration(it.end - it.start)}`),
    onclick: () => location.assign(stageHref(stage)),
  });
}

function label({ start, end, slot, stage, task }, { x, slotHeight, isOneStage }) {
  const place = { x: `${x(start)}%`, dx: 6, y: (slot + 0.5) * slotHeight - 1 };
  return x(end) - x(start) > 7 && h("text", place, isOneStage ? `Task ${task}` : `Stage ${stage}`);
}

/** Shades the range that the pointer sweeps, and zooms to it on release. */
function drag(down, from, span) {
  if (down.button !== 0 || down.pointerType === "touch") return;
  const lane = down.currentTarget;
  const chart = lane.closest(".lanes");
  const [box, brush] = [lane.getBoundingClientRect(), chart.querySelector(".brush")];
  const range = (event) => [down.clientX, Math.min(Math.max(event.clientX, box.left), box.right)].sort((a, b) => a - b);
  const isSweep = (left, right) => right - left > 4;
  const done = new AbortController();
  const onMove = (event) => {
    const [left, right] = range(event);
    brush.style.cssText = `left: ${left - chart.getBoundingClientRect().left}px; width: ${right - left}px`;
    // The release then goes to the lane, and is no click on a bar.
    if (isSweep(left, right)) lane.setPointerCapture(event.pointerId);
  };
  const onUp = (event) => {
    const [left, right] = range(event);
    done.abort();
    brush.style.cssText = "";
    if (isSweep(left, right))
      location.assign(zoomTo(from + (span * (left - box.left)) / box.width, (span * (right - left)) / box.width));
  };
  addEventListener("pointermove", onMove, { signal: done.signal });
  addEventListener("pointerup", onUp, { signal: done.signal });
}
