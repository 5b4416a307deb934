// Why the application is slow or dead, with the gravest first.

import { timelineCard } from "../charts/lanes.js";
import { h } from "../dom.js";
import { bytes, clock, count, duration, epoch, plural, sum, top } from "../format.js";
import { elapsed, findingsCard, queryList, queryTime, stageList } from "../lists.js";
import { href } from "../route.js";
import { card, jobLink, links, notice, queryLink, stageLink, tally, tiles } from "../widgets.js";

const SHOWN = 5;

export async function overview(app) {
  const asked = [app.getStages(), app.getQueries(), app.get("findings"), app.get("allexecutors")];
  const [stages, queries, findings, executors] = await Promise.all(asked);
  const running = stages.filter((stage) => stage.status === "ACTIVE");
  const isCutShort = app.isHistory && !app.end;
  return [
    await failure(app, stages, queries),
    losses(app, executors),
    isCutShort &&
      notice(
        "warning",
        "The event log has no end",
        h("p", `The application is still running, or its driver was killed after ${clock(app.now)}.`),
      ),
    !app.end &&
      running.length > 0 &&
      !app.executors.active &&
      notice(
        "warning",
        "Waiting for an executor",
        h("p", "No task can start until one registers. On Kubernetes, firesteel status says what holds up the pods."),
      ),
    figures(app, stages),
    findingsCard(findings, stages.length > 0 && "No skew, spill or straggler has been found."),
    running.length > 0 && card("Running stages", stageList(app, running, findings, { name: "running" })),
    await timelineCard(app, {}, findings, 140),
    slowest(app, stages, queries, findings),
  ];
}

/** The application's failure, or else the latest of a query or a job. */
async function failure(app, stages, queries) {
  const jobs = app.jobs.failed ? await app.get("jobs", { status: "failed" }) : [];
  const [lastJob] = top(jobs, (it) => it.jobId, 1);
  const [lastQuery] = top(
    queries.filter((it) => it.status === "FAILED"),
    (it) => it.id,
    1,
  );
  // A query can fail before it has a job, and a job need not belong to a query.
  const isQueryLater =
    lastQuery && !(epoch(lastJob?.submissionTime) > epoch(lastQuery.submissionTime) + lastQuery.duration);
  const query = isQueryLater ? lastQuery : undefined;
  const job = query ? jobs.find((it) => it.sqlExecutionId === query.id) : lastJob;
  const stage = job && stages.find((it) => it.status === "FAILED" && job.stageIds.includes(it.stageId));
  const where =
    (query || job) &&
    links(
      app.state === "FAILED" && h("span.faint", "The last to fail:"),
      queryLink(query?.id),
      jobLink(job?.jobId),
      stage && stageLink(stage),
    );
  if (app.state === "FAILED") return notice("failed", "The application failed", h("pre", app.failure), where);
  if (query) return notice("failed", `Query ${query.id} failed`, h("pre", query.errorMessage), where);
  return job && notice("failed", `Job ${job.jobId} failed`, h("pre", job.failureReason), where);
}

function losses(app, executors) {
  const lost = top(
    executors.filter((it) => it.isLost),
    (it) => epoch(it.removeTime),
    3,
  );
  if (!lost.length) return null;
  return notice(
    "warning",
    `${plural(app.executors.lost, "executor")} lost`,
    lost.map((it) =>
      h("p", h("strong", `Executor ${it.id}`), ` at ${clock(epoch(it.removeTime))}: ${it.removeReason}`),
    ),
    links(h("a", { href: href("executors") }, "Executors")),
  );
}

function figures(app, stages) {
  const total = (field) => sum(stages, (stage) => stage[field]);
  const counted = (label, { succeeded, ...rest }) => [
    label,
    count(succeeded + sum(Object.values(rest), (n) => n)),
    tally(rest),
  ];
  const spilled = total("diskBytesSpilled");
  return tiles(
    ["Duration", duration(app.now - app.start), `from ${clock(app.start)}`],
    counted("Queries", app.sql),
    counted("Stages", app.stages),
    counted("Tasks", app.tasks),
    ["Executors", count(app.executors.active), plural(app.executors.cores, "core")],
    ["Input", bytes(total("inputBytes")), plural(total("inputRecords"), "row")],
    ["Shuffled", bytes(total("shuffleWriteBytes")), spilled > 0 && `${bytes(spilled)} spilled`],
  );
}

function slowest(app, stages, queries, findings) {
  const brief = { sort: "-duration", only: ["Description", "Duration"] };
  const slowQueries = top(queries, (query) => queryTime(app, query), SHOWN);
  const slowStages = top(
    stages.filter((stage) => stage.submissionTime),
    (stage) => elapsed(app, stage),
    SHOWN,
  );
  return h(
    "div.columns",
    slowQueries.length > 0 &&
      card("Slowest queries", queryList(app, slowQueries, { ...brief, only: ["Query", ...brief.only] })),
    slowStages.length > 0 &&
      card(
        "Slowest stages",
        stageList(app, slowStages, findings, { ...brief, only: ["Stage", "Query", ...brief.only] }),
      ),
  );
}
