// One attempt at a stage. The server sorts and pages its tasks, since there may be 100,000.

import { timelineCard } from "../charts/lanes.js";
import { planCard } from "../charts/plan.js";
import { h } from "../dom.js";
import { bytes, clock, count, duration, epoch, plural, withoutFolders } from "../format.js";
import { durationColumn, elapsed, findingsCard, stateColumn, timeColumn } from "../lists.js";
import { option } from "../route.js";
import { numbers, page, request, table } from "../table.js";
import {
  badge,
  card,
  chooser,
  jobLink,
  links,
  notice,
  queryLink,
  reason,
  stageLink,
  stageName,
  state,
  tally,
  tiles,
  title,
} from "../widgets.js";

const QUANTILES = { Least: 0, "25%": 0.25, Median: 0.5, "75%": 0.75, "95%": 0.95, Most: 1 };

// Each size, as Spark names it in a stage, in a task's metrics and in their quantiles.
const SIZES = [
  {
    title: "Input",
    sortBy: "input",
    ofStage: (it) => [it.inputBytes, it.inputRecords],
    ofTask: (it) => it.inputMetrics.bytesRead,
    quantiles: (it) => it.inputMetrics.bytesRead,
  },
  {
    title: "Output",
    sortBy: "output",
    ofStage: (it) => [it.outputBytes, it.outputRecords],
    ofTask: (it) => it.outputMetrics.bytesWritten,
    quantiles: (it) => it.outputMetrics.bytesWritten,
  },
  {
    title: "Shuffle read",
    sortBy: "shuffleRead",
    ofStage: (it) => [it.shuffleReadBytes, it.shuffleReadRecords],
    ofTask: (it) => it.shuffleReadMetrics.localBytesRead + it.shuffleReadMetrics.remoteBytesRead,
    quantiles: (it) => it.shuffleReadMetrics.readBytes,
  },
  {
    title: "Shuffle write",
    sortBy: "shuffleWrite",
    ofStage: (it) => [it.shuffleWriteBytes, it.shuffleWriteRecords],
    ofTask: (it) => it.shuffleWriteMetrics.bytesWritten,
    quantiles: (it) => it.shuffleWriteMetrics.writeBytes,
  },
  {
    title: "Spill",
    sortBy: "spill",
    ofStage: (it) => [it.diskBytesSpilled],
    ofTask: (it) => it.diskBytesSpilled,
    quantiles: (it) => it.diskBytesSpilled,
  },
  {
    title: "Peak memory",
    sortBy: "peakMemory",
    // A sum of peaks says little.
    hasNoTile: true,
    ofStage: (it) => [it.peakExecutionMemory],
    ofTask: (it) => it.peakExecutionMemory,
    quantiles: (it) => it.peakExecutionMemory,
  },
];

export async function stage(app, id, attempt) {
  const [path, scope] = [`stages/${id}/${attempt}`, { stage: id, attempt }];
  const it = await app.get(path, { details: false });
  const [attempts, findings] = await Promise.all([
    app.get(`stages/${id}`, { details: false }),
    app.get("findings", scope),
  ]);
  const sizes = SIZES.filter((size) => size.ofStage(it)[0] > 0);
  const related = [
    queryLink(it.sqlExecutionId),
    it.jobIds.slice(0, 5).map(jobLink),
    attempts.filter((other) => other.attemptId !== it.attemptId).map(stageLink),
  ];
  const about = [withoutFolders(it.name), it.description].filter(Boolean).join(" · ");
  const heading = title(stageName(it), about, state(it.status), links(related));
  if (!it.submissionTime) {
    const why =
      it.status === "SKIPPED"
        ? "Its output was already there, or its job ended first."
        : "It waits for the stages that it reads.";
    return [heading, notice("idle", "This stage has not run", h("p", why))];
  }
  const cards = [
    quantilesCard(app, path, it, sizes),
    timelineCard(app, scope, findings),
    operatorsCard(app, it),
    tasksCard(app, path, sizes),
  ];
  return [
    heading,
    it.failureReason && notice("failed", "The stage failed", h("pre", it.failureReason)),
    figures(app, it, sizes),
    findingsCard(findings),
    await Promise.all(cards),
  ];
}

function figures(app, it, sizes) {
  const others = tally({ running: it.numActiveTasks, failed: it.numFailedTasks, killed: it.numKilledTasks });
  return tiles(
    ["Duration", duration(elapsed(app, it)), `from ${clock(epoch(it.submissionTime))}`],
    ["Tasks done", `${count(it.numCompletedIndices)} / ${count(it.numTasks)}`, others],
    ["Time in tasks", duration(it.executorRunTime)],
    ...sizes.map((size) => {
      const [total, rows] = size.ofStage(it);
      return !size.hasNoTile && [size.title, bytes(total), rows > 0 && plural(rows, "row")];
    }),
  );
}

/** A stage can outlive its tasks and its query in the store. */
const ifKept = (error) => (error.status === 404 ? null : Promise.reject(error));

async function operatorsCard(app, { sqlExecutionId, stageId }) {
  if (sqlExecutionId === undefined) return null;
  const query = await app.get(`sql/${sqlExecutionId}`, { planDescription: false }).catch(ifKept);
  const nodes = query?.nodes.filter((node) => node.stageId === stageId);
  return nodes?.length > 0 && planCard({ nodes, edges: query.edges });
}

async function quantilesCard(app, path, it, sizes) {
  if (!it.numCompleteTasks) return null;
  const summary = await app.get(`${path}/taskSummary`, { quantiles: Object.values(QUANTILES) }).catch(ifKept);
  if (!summary) return null;
  const rows = [
    { title: "Duration", values: summary.duration, format: duration },
    { title: "Input rows", values: summary.inputMetrics.recordsRead, format: count },
    { title: "Shuffle rows read", values: summary.shuffleReadMetrics.readRecords, format: count },
    ...sizes.map((size) => ({ title: size.title, values: size.quantiles(summary), format: bytes })),
  ].filter((row, index) => index === 0 || row.values.some(Boolean));
  const columns = [
    { title: "For each task", cell: (row) => row.title },
    ...Object.keys(QUANTILES).map((title, index) => ({
      title,
      class: "number",
      cell: (row) => row.format(row.values[index]),
    })),
  ];
  return card("Quantiles", table({ name: "quantiles", columns }, rows));
}

function taskColumns(tasks, sizes) {
  const plain = (title, sortBy, value) => ({ title, sortBy, value, cell: value });
  return [
    plain("Index", "index", (task) => task.index),
    plain("Attempt", "attempt", (task) => task.attempt),
    plain("Task", "id", (task) => task.taskId),
    {
      ...stateColumn,
      sortBy: "status",
      cell: (task) => [state(task.status), task.speculative && badge("idle", "Speculative")],
    },
    plain("Executor", "executorId", (task) => task.executorId),
    { ...timeColumn("Started", (task) => epoch(task.launchTime)), sortBy: "launchTime" },
    { ...durationColumn(tasks, (task) => task.duration), sortBy: "duration" },
    {
      title: "Rows read",
      class: "number",
      cell: ({ taskMetrics: it }) => count(it && it.inputMetrics.recordsRead + it.shuffleReadMetrics.recordsRead),
    },
    ...sizes.map(({ title, sortBy, ofTask }) =>
      numbers(title, (task) => task.taskMetrics && ofTask(task.taskMetrics), bytes, { sortBy }),
    ),
    tasks.some((task) => task.errorMessage) && {
      title: "Error",
      class: "wide",
      cell: (task) => reason(task.errorMessage),
    },
  ].filter(Boolean);
}

async function tasksCard(app, path, sizes) {
  const status = option("status");
  const spec = {
    name: "tasks",
    sort: "-duration",
    key: (task) => task.taskId,
    empty: status ? "No task is in that state." : "No task has started, or none is kept any more.",
  };
  const { column, descending, offset, length } = request({ ...spec, columns: taskColumns([], sizes) });
  const sortBy = column && (descending ? "-" : "") + column.sortBy;
  const { body: tasks, total } = await app.ask(`${path}/taskList`, { offset, length, sortBy, status });
  const choices = { All: null, Running: "running", Succeeded: "success", Failed: "failed", Killed: "killed" };
  return card(
    "Tasks",
    page({ ...spec, columns: taskColumns(tasks, sizes) }, tasks, total),
    chooser("status", choices, { "tasks.page": null }),
  );
}
