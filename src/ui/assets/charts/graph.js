// The graph of stages. Data flows from left to right.

import { h } from "../dom.js";
import { duration, max, withoutFolders } from "../format.js";
import { elapsed, stageProgress } from "../lists.js";
import { card, describe, stageHref, stageName } from "../widgets.js";

const [WIDTH, HEIGHT, COLUMN, ROW] = [168, 72, 202, 84];

/**
 * The card with the graph of those of `all` stages that `belongs` picks. `moreEdges` are [from, to] pairs of stage ids
 * that are not shuffles.
 */
export function graphCard(app, all, belongs, moreEdges = []) {
  const latest = new Map(all.toSorted((a, b) => a.attemptId - b.attemptId).map((stage) => [stage.stageId, stage]));
  const ran = [...latest.values()].filter((stage) => stage.status !== "SKIPPED" && stage.shuffleId !== undefined);
  const makers = new Map(ran.map((stage) => [stage.shuffleId, stage]));
  // A skipped stage stands for the earlier one whose output it uses.
  const real = (stage) => (stage.status === "SKIPPED" && makers.get(stage.shuffleId)) || stage;

  const nodes = new Map();
  const own = [...latest.values()].filter(belongs);
  for (const stage of own.map(real)) nodes.set(stage, { stage, inputs: new Set(), outputs: new Set() });
  const nodeOf = (id) => latest.has(id) && nodes.get(real(latest.get(id)));
  const shuffles = own.flatMap((stage) => (stage.parentIds ?? []).map((parent) => [parent, stage.stageId]));
  for (const [from, to] of [...shuffles, ...moreEdges].map((edge) => edge.map(nodeOf))) {
    if (!from || !to || from.stage.stageId >= to.stage.stageId) continue;
    from.outputs.add(to);
    to.inputs.add(from);
  }
  if (!nodes.size) return null;

  const placed = [...nodes.values()].sort((a, b) => a.stage.stageId - b.stage.stageId);
  const [width, height] = layOut(placed);
  const edges = placed.flatMap((to) => [...to.inputs].map((from) => edge(from, to)));
  const longest = placed.length > 2 && max(own, (stage) => elapsed(app, stage));
  const boxes = placed.map((node) => box(app, node, !belongs(node.stage), elapsed(app, node.stage) === longest));
  const style = `width: ${width}px; height: ${height}px`;
  return card(
    "Stage graph",
    h("div.scroll", h("div.graph", { style }, h("svg", { "aria-hidden": "true" }, edges), boxes)),
  );
}

/** Gives each node its `x` and `y`, and returns the size of the whole. Inputs come before their readers in `nodes`. */
function layOut(nodes) {
  const afterInputs = (node) => max([...node.inputs], (input) => input.column + 1);
  const [ends, inner] = [true, false].map((isEnd) => nodes.filter((node) => !node.outputs.size === isEnd));
  for (const node of nodes) node.column = afterInputs(node);
  // For short edges, a node moves right up to its first reader. A reader that leads nowhere moves with it.
  for (const node of inner.toReversed()) {
    const readers = [...node.outputs].filter((output) => output.outputs.size);
    node.column = Math.min(...(readers.length ? readers : [...node.outputs]).map((reader) => reader.column)) - 1;
  }
  for (const node of ends) node.column = afterInputs(node);
  const columns = max(nodes, (node) => node.column) + 1;
  const nextRow = new Array(columns).fill(0);
  const place = (node, least) => {
    if (node.y !== undefined) return;
    // An edge that skips columns keeps its row free in them.
    const reach = Math.max(node.column + 1, ...[...node.outputs].map((output) => output.column));
    const row = Math.max(least, ...nextRow.slice(node.column, reach));
    nextRow.fill(row + 1, node.column, reach);
    Object.assign(node, { x: node.column * COLUMN, y: row * ROW });
    for (const output of node.outputs) if (!output.outputs.size) place(output, row);
    // The longest chain goes first, so that it runs straight.
    for (const input of [...node.inputs].sort((a, b) => b.inputs.size - a.inputs.size)) place(input, row);
  };
  for (const node of ends.sort((a, b) => b.column - a.column)) place(node, 0);
  return [(columns - 1) * COLUMN + WIDTH, max(nodes, (node) => node.y) + HEIGHT];
}

function edge(from, to) {
  const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x, to.y + HEIGHT / 2];
  const bend = x2 - (COLUMN - WIDTH);
  return h("path", { d: `M${x1} ${y1}H${bend}C${bend + 22} ${y1} ${bend + 6} ${y2} ${x2 - 2} ${y2}m-5 -4l5 4l-5 4` });
}

function box(app, { stage, x, y }, isReused, isLongest) {
  const [tone, word] = isReused ? ["idle", "Reused"] : describe(stage.status);
  const style = `left: ${x}px; top: ${y}px; width: ${WIDTH}px; height: ${HEIGHT}px`;
  return h(
    "a.stage",
    { key: stage.stageId, href: stageHref(stage), class: tone, style, title: `${word}: ${stage.name}` },
    h(
      "div",
      h("strong", stageName(stage)),
      h("span", { class: isLongest ? "longest" : "faint" }, tone === "idle" ? word : duration(elapsed(app, stage))),
    ),
    h("p.faint", withoutFolders(stage.name)),
    stageProgress({ ...stage, numFailedTasks: 0 }),
  );
}
