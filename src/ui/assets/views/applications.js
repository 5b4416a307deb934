import { h } from "../dom.js";
import { durationColumn, timeColumn } from "../lists.js";
import { hrefIn } from "../route.js";
import { filter, table } from "../table.js";
import { applicationState, card, reason } from "../widgets.js";

/** The history server's list. */
export function applications(all) {
  const rows = all.map((app) => ({ ...app.attempts[0], ...app }));
  const length = (app) => (app.completed ? app.endTimeEpoch : app.lastUpdatedEpoch) - app.startTimeEpoch;
  const columns = [
    {
      title: "Name",
      class: "wide",
      value: (app) => app.name,
      cell: (app) => [h("a", { href: hrefIn(app.id) }, app.name || app.id), reason(app.failure)],
    },
    { title: "State", value: (app) => app.state, cell: (app) => applicationState(app, true) },
    { title: "Id", cell: (app) => h("span.faint", app.id) },
    { title: "User", value: (app) => app.sparkUser, cell: (app) => app.sparkUser },
    timeColumn("Started", (app) => app.startTimeEpoch),
    durationColumn(rows, length),
  ];
  const spec = {
    name: "applications",
    columns,
    sort: "-started",
    key: (app) => app.id,
    text: (app) => `${app.name} ${app.id} ${app.sparkUser} ${app.completed ? app.state : "incomplete"}`,
    empty:
      "No event log was found. An application writes one when it has spark.eventLog.enabled and spark.eventLog.dir.",
  };
  return card("Applications", table(spec, rows), filter(spec.name));
}
