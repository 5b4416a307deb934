// The graph of stages. Data flows from left to right.

import { h } from "../dom.js";
import { duration } from "../format.js";
import { elapsed, stageProgress } from "../lists.js";
import { card, describe, stageHref, stageName } from "../widgets.js";

const [WIDTH, HEIGHT, COLUMN, ROW] = [168, 74, 204, 88];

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
  const own = [...latest.values()].filter(belongs).sort((a, b) => a.stageId - b.stageId);
  for (const stage of own.map(real)) nodes.set(stage, { stage, inputs: new Set(), outputs: new Set() });
  const nodeOf = (id) => latest.has(id) && nodes.get(real(latest.get(id)));
  const shuffles = own.flatMap((stage) => (stage.parentIds ?? []).map((parent) => [parent, stage.stageId]));
  for (const [from, to] of [...shuffles, ...moreEdges].map((edge) => edge.map(nodeOf))) {
    if (!from || !to || from === to) continue;
    from.outputs.add(to);
    to.inputs.add(from);
  }
  if (!nodes.size) return null;

  const placed = [...nodes.values()];
  const [width, height] = layOut(placed);
  const edges = placed.flatMap((to) => [...to.inputs].map((from) => edge(from, to)));
  const boxes = placed.map((node) => box(app, node, !belongs(node.stage)));
  const style = `width: ${width}px; height: ${height}px`;
  return card(
    "Stage graph",
    h("div.scroll", h("div.graph", { style }, h("svg", { "aria-hidden": "true" }, edges), boxes)),
  );
}

/** Gives each node its `x` and `y`, and returns the size of the whole. */
function layOut(nodes) {
  // A node stands just left of the first one that reads it.
  const depth = (node) => {
    if (node.depth === undefined) {
      node.depth = 0;
      for (const output of node.outputs) node.depth = Math.max(node.depth, depth(output) + 1);
    }
    return node.depth;
  };
  const columns = Math.max(...nodes.map(depth)) + 1;
  const nextRow = new Array(columns).fill(0);
  const place = (node, least) => {
    if (node.row !== undefined) return;
    node.row = Math.max(least, nextRow[node.depth]);
    nextRow[node.depth] = node.row + 1;
    Object.assign(node, { x: (columns - 1 - node.depth) * COLUMN, y: node.row * ROW });
    // The longest chain goes first, so that it runs straight.
    for (const input of [...node.inputs].sort((a, b) => b.inputs.size - a.inputs.size)) place(input, node.row);
  };
  for (const node of nodes.toSorted((a, b) => a.depth - b.depth || b.inputs.size - a.inputs.size)) place(node, 0);
  return [(columns - 1) * COLUMN + WIDTH, (Math.max(...nextRow) - 1) * ROW + HEIGHT];
}

function edge(from, to) {
  const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x, to.y + HEIGHT / 2];
  const bend = x2 - (COLUMN - WIDTH);
  return h("path", { d: `M${x1} ${y1}H${bend}C${bend + 22} ${y1} ${bend + 6} ${y2} ${x2 - 2} ${y2}m-5 -4l5 4l-5 4` });
}

function box(app, { stage, x, y }, isReused) {
  const [tone, word] = isReused ? ["idle", "Reused"] : describe(stage.status);
  const style = `left: ${x}px; top: ${y}px; width: ${WIDTH}px; height: ${HEIGHT}px`;
  return h(
    "a.stage",
    { key: stage.stageId, href: stageHref(stage), class: tone, style, title: `${word}: ${stage.name}` },
    h("div", h("strong", stageName(stage)), h("span.faint", tone === "idle" ? word : duration(elapsed(app, stage)))),
    h("p.faint", stage.name),
    stageProgress({ ...stage, numFailedTasks: 0 }),
  );
}
