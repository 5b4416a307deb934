import { graphCard } from "../charts/graph.js";
import { timelineCard } from "../charts/lanes.js";
import { planCard } from "../charts/plan.js";
import { h } from "../dom.js";
import { bytes, clock, count, duration, epoch, plural, sum } from "../format.js";
import { findingsCard, queryList, queryTime, stageList } from "../lists.js";
import { filter } from "../table.js";
import { card, notice, state, tiles, title } from "../widgets.js";

export async function sql(app, id) {
  return id ? query(app, id) : card("Queries", queryList(app, await app.getQueries()), filter("queries"));
}

async function query(app, id) {
  const it = await app.get(`sql/${id}`, { planDescription: false });
  const [all, findings] = await Promise.all([app.getStages(), app.get("findings", { sql: id })]);
  const belongs = (stage) => stage.sqlExecutionId === it.id;
  const stages = all.filter((stage) => belongs(stage) && stage.status !== "SKIPPED");
  const total = (field) => sum(stages, (stage) => stage[field]);
  // The scheduler knows of shuffles alone, and the plan also of broadcasts.
  const stageOf = new Map(it.nodes.map((node) => [node.nodeId, node.stageId]));
  const edges = it.edges.map((edge) => [stageOf.get(edge.fromId), stageOf.get(edge.toId)]);
  return [
    title(`Query ${it.id}`, it.description, state(it.status)),
    it.errorMessage && notice("failed", "The query failed", h("pre", it.errorMessage)),
    tiles(
      ["Duration", duration(queryTime(app, it)), `from ${clock(epoch(it.submissionTime))}`],
      ["Time in tasks", duration(total("executorRunTime"))],
      ["Stages", count(stages.length), plural(total("numTasks"), "task")],
      ["Input", bytes(total("inputBytes")), plural(total("inputRecords"), "row")],
      ["Shuffled", bytes(total("shuffleWriteBytes")), plural(total("shuffleWriteRecords"), "row")],
      ["Spilled", bytes(total("diskBytesSpilled"))],
    ),
    findingsCard(findings),
    planCard(it),
    stages.length > 0 && [
      graphCard(app, all, belongs, edges),
      await timelineCard(app, { sql: id }, findings),
      card("Stages", stageList(app, stages, findings)),
    ],
    card("Text", h("pre", it.description)),
  ];
}
