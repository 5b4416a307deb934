// A query's plan as a tree, with the result at the top. Only a fork indents, so that a deep plan stays narrow.

import { h } from "../dom.js";
import { bytes, count, duration, max, percent, plural, sum, top, withoutFolders } from "../format.js";
import { badge, card, empty, gauge, note, stageLink } from "../widgets.js";

const MAX_INDENT = 12;

/** The card with the plan of `query`. */
export function planCard(query) {
  const { nodes } = query;
  if (!nodes.length) {
    return card(
      "Plan",
      empty(query.status === "RUNNING" ? "The first stage is being planned." : "This statement ran no operators."),
    );
  }
  const time = (node) => node.timeMs ?? 0;
  const [total, longest] = [sum(nodes, time), max(nodes, time)];
  const dearest = new Set(top(nodes, time, 3).filter((node) => time(node) > total / 10));
  const hasSpill = nodes.some((node) => node.spillBytes);

  const row = (line, index, lines) => {
    const { node, isRepeat } = line;
    const isDear = dearest.has(node) && !isRepeat;
    const startsStage = node.stageId !== lines[index - 1]?.node.stageId;
    const figure = (content) => h("td.number", !isRepeat && content);
    return h(
      "tr",
      { key: node.nodeId, class: [isDear && "dear", startsStage && "first"].filter(Boolean).join(" ") },
      h("td", startsStage && node.stageId !== undefined && stageLink(node)),
      h("td.wide", { style: `--indent: ${Math.min(line.indent, MAX_INDENT)}` }, rails(line), operator(line)),
      figure(count(node.rows)),
      hasSpill && figure(node.spillBytes > 0 && badge("warning", bytes(node.spillBytes))),
      figure(gauge(duration(node.timeMs), time(node) / longest, isDear ? "hot" : "idle")),
      figure(time(node) >= total / 100 && percent(time(node) / total)),
    );
  };
  const figures = ["Rows", hasSpill && "Spill", "Time", "Share"].map((text) => text && h("th.number", text));
  return card("Plan", [
    h(
      "div.scroll",
      h(
        "table.plan",
        h("thead", h("tr", h("th", "Stage"), h("th", "Operator"), figures)),
        h("tbody", walk(query).map(row)),
      ),
    ),
    note(
      "Rows flow upwards. An operator's time is added up over its tasks, and the dearest are marked.",
      query.status === "RUNNING" && " Each stage is planned when those before it have run.",
      query.omittedNodes > 0 &&
        ` The plan is too large to keep whole, and lacks ${plural(query.omittedNodes, "operator")}.`,
    ),
  ]);
}

/** The lines of the tree. A node's last input continues its rail, and the others branch off before that. */
function walk({ nodes, edges }) {
  const byId = new Map(nodes.map((node) => [node.nodeId, node]));
  const inputs = Map.groupBy(
    edges.filter((edge) => byId.has(edge.fromId) && byId.has(edge.toId)),
    (edge) => edge.toId,
  );
  const read = new Set([...inputs.values()].flat().map((edge) => edge.fromId));
  const inputsOf = (node) => (inputs.get(node.nodeId) ?? []).map((edge) => byId.get(edge.fromId));
  // Inputs come before their readers. The largest goes last, which keeps the indent logarithmic.
  const sizes = new Map();
  const size = (node) => sizes.get(node) ?? 0;
  for (const node of nodes.toSorted((a, b) => a.nodeId - b.nodeId)) sizes.set(node, 1 + sum(inputsOf(node), size));

  const stack = nodes.filter((node) => !read.has(node.nodeId)).map((node) => ({ node, indent: 0, from: null }));
  const [lines, seen] = [[], new Set()];
  while (stack.length) {
    const line = stack.pop();
    const isRepeat = seen.has(line.node);
    const below = isRepeat ? [] : inputsOf(line.node).sort((a, b) => size(b) - size(a));
    seen.add(line.node);
    lines.push({ ...line, isRepeat, hasInputs: below.length > 0 });
    for (const [index, node] of below.entries()) {
      stack.push(
        index ? { node, indent: line.indent + 1, from: "branch" } : { node, indent: line.indent, from: "above" },
      );
    }
  }
  return lines;
}

function rails({ from, hasInputs }) {
  return h("span.rails", from && h("i", { class: from }), hasInputs && h("i.below"), h("i.dot"));
}

function operator({ node, isRepeat }) {
  const name = h("strong", node.nodeName);
  if (isRepeat) return h("p", name, h("span.faint", "the same as above"));
  return node.detail
    ? h(
        "details",
        h("summary", name, h("span.faint", withoutFolders(node.detail.slice(0, 300)))),
        h("pre", node.detail),
      )
    : h("p", name);
}
