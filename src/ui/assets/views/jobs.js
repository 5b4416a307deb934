import { graphCard } from "../charts/graph.js";
import { timelineCard } from "../charts/lanes.js";
import { h } from "../dom.js";
import { clock, count, duration, epoch } from "../format.js";
import { elapsed, findingsCard, jobList, stageList } from "../lists.js";
import { filter } from "../table.js";
import { card, notice, queryLink, state, tally, tiles, title } from "../widgets.js";

export async function jobs(app, id) {
  return id ? job(app, id) : card("Jobs", jobList(app, await app.get("jobs")), filter("jobs"));
}

async function job(app, id) {
  const it = await app.get(`jobs/${id}`);
  const [stages, findings] = await Promise.all([app.getStages(), app.get("findings", { job: id })]);
  const belongs = (stage) => it.stageIds.includes(stage.stageId);
  return [
    title(`Job ${it.jobId}`, it.description ?? it.name, state(it.status), queryLink(it.sqlExecutionId)),
    it.failureReason && notice("failed", "The job failed", h("pre", it.failureReason)),
    tiles(
      ["Duration", duration(elapsed(app, it)), `from ${clock(epoch(it.submissionTime))}`],
      [
        "Stages done",
        count(it.numCompletedStages),
        tally({ running: it.numActiveStages, failed: it.numFailedStages, skipped: it.numSkippedStages }),
      ],
      [
        "Tasks done",
        count(it.numCompletedIndices),
        tally({ running: it.numActiveTasks, failed: it.numFailedTasks, killed: it.numKilledTasks }),
      ],
    ),
    findingsCard(findings),
    graphCard(app, stages, belongs),
    await timelineCard(app, { job: id }, findings),
    card("Stages", stageList(app, stages.filter(belongs), findings)),
  ];
}
