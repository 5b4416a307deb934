// The lists of queries, jobs, stages and findings, which several views show.

import { h } from "./dom.js";
import { bytes, clock, duration, epoch, max, NONE, plural, withoutFolders } from "./format.js";
import { numbers, table } from "./table.js";
import { badge, card, describe, gauge, jobLink, progress, queryLink, reason, stageLink, state } from "./widgets.js";

const KINDS = { skew: "Skew", spill: "Spill", straggler: "Straggler" };

/** How long a job or a stage has taken. */
export const elapsed = (app, it) => (epoch(it.completionTime) ?? app.now) - epoch(it.submissionTime);

export const queryTime = (app, query) => (query.status === "RUNNING" ? elapsed(app, query) : query.duration);

export const jobsOf = (query) => [...query.runningJobIds, ...query.successJobIds, ...query.failedJobIds];

export const stageProgress = (it) =>
  progress(it.numCompletedIndices, it.numActiveTasks, it.numTasks, it.numFailedTasks);

export const stateColumn = {
  title: "State",
  value: (row) => describe(row.status)[1],
  cell: (row) => state(row.status),
};

export function timeColumn(title, value) {
  return { title, class: "number", value, cell: (row) => clock(value(row)) };
}

/** Durations, each with a bar to compare it with the longest of `rows`. */
export function durationColumn(rows, value) {
  const longest = max(rows, value);
  const cell = (row) => (Number.isFinite(value(row)) ? gauge(duration(value(row)), value(row) / longest) : NONE);
  return { title: "Duration", class: "number", value, cell };
}

const submitted = timeColumn("Started", (row) => epoch(row.submissionTime));

const queryColumn = { title: "Query", cell: (row) => queryLink(row.sqlExecutionId) };

const description = (text, failure, shorten = String) => ({
  title: "Description",
  class: "wide",
  cell: (row) => [h("span", { title: text(row) }, shorten(text(row))), reason(failure(row))],
});

/** A table with the defaults in `spec`. `only` names the columns to keep. */
function list(spec, rows, { only, ...changes }) {
  const columns = spec.columns.filter((column) => only?.includes(column.title) ?? true);
  return table({ ...spec, columns, ...changes }, rows);
}

export function queryList(app, queries, changes = {}) {
  const columns = [
    { title: "Query", value: (query) => query.id, cell: (query) => queryLink(query.id) },
    stateColumn,
    description(
      (query) => query.description,
      (query) => query.errorMessage,
    ),
    submitted,
    durationColumn(queries, (query) => queryTime(app, query)),
    numbers("Jobs", (query) => jobsOf(query).length),
  ];
  const text = (query) => `${query.id} ${stateColumn.value(query)} ${query.description}`;
  const nothing = "No query has run. SQL statements and the actions of DataFrames appear here.";
  return list(
    { name: "queries", columns, sort: "-query", key: (query) => query.id, text, empty: nothing },
    queries,
    changes,
  );
}

export function jobList(app, jobs, changes = {}) {
  const columns = [
    { title: "Job", value: (job) => job.jobId, cell: (job) => jobLink(job.jobId) },
    stateColumn,
    description(
      (job) => job.description ?? job.name,
      (job) => job.failureReason,
    ),
    queryColumn,
    submitted,
    durationColumn(jobs, (job) => elapsed(app, job)),
    {
      title: "Tasks",
      value: (job) => job.numTasks - job.numSkippedTasks,
      cell: (job) => stageProgress({ ...job, numTasks: job.numTasks - job.numSkippedTasks }),
    },
  ];
  const text = (job) => `${job.jobId} ${stateColumn.value(job)} ${job.description ?? job.name}`;
  const nothing = "No job has run. One appears here when an action or a query needs tasks.";
  return list({ name: "jobs", columns, sort: "-job", key: (job) => job.jobId, text, empty: nothing }, jobs, changes);
}

/** Each stage is marked with the kinds of its `findings`. */
export function stageList(app, stages, findings, changes = {}) {
  const kinds = (stage) => {
    const own = findings.filter((it) => it.stageId === stage.stageId && it.attemptId === stage.attemptId);
    return [...new Set(own.map((finding) => KINDS[finding.kind]))];
  };
  const size = (title, field) => numbers(title, (stage) => stage[field], bytes, { optional: true });
  const columns = [
    { title: "Stage", value: (stage) => stage.stageId + stage.attemptId / 1000, cell: stageLink },
    { ...stateColumn, cell: (stage) => [state(stage.status), kinds(stage).map((kind) => badge("warning", kind))] },
    description(
      (stage) => stage.name,
      (stage) => stage.failureReason,
      withoutFolders,
    ),
    queryColumn,
    submitted,
    durationColumn(stages, (stage) => elapsed(app, stage)),
    { title: "Tasks", value: (stage) => stage.numTasks, cell: stageProgress },
    size("Input", "inputBytes"),
    size("Output", "outputBytes"),
    size("Shuffle read", "shuffleReadBytes"),
    size("Shuffle write", "shuffleWriteBytes"),
    size("Spill", "diskBytesSpilled"),
  ];
  const text = (stage) =>
    `${stage.stageId} ${stateColumn.value(stage)} ${kinds(stage)} ${stage.name} ${stage.description ?? ""}`;
  const key = (stage) => `${stage.stageId}.${stage.attemptId}`;
  return list({ name: "stages", columns, sort: "-stage", key, text, empty: "No stage has run." }, stages, changes);
}

const FINDINGS_SHOWN = 5;

/** The card of findings. With no findings it says `otherwise`, or is left out. */
export function findingsCard(findings, otherwise) {
  if (!findings.length) return otherwise && card("Findings", null, h("span.faint", otherwise));
  const item = (finding, index, all) =>
    h(
      "li",
      { key: `${finding.kind}.${finding.stageId}.${finding.attemptId}` },
      badge("warning", KINDS[finding.kind]),
      h(
        "div",
        h("p", finding.message),
        all.findIndex((it) => it.advice === finding.advice) === index && h("p.faint", finding.advice),
      ),
      h("span.links", stageLink(finding), queryLink(finding.sqlExecutionId)),
    );
  const rest = findings.slice(FINDINGS_SHOWN);
  return card("Findings", [
    h("ul.findings", findings.slice(0, FINDINGS_SHOWN).map(item)),
    rest.length > 0 &&
      h("details", h("summary.note", plural(rest.length, "older finding")), h("ul.findings", rest.map(item))),
  ]);
}
