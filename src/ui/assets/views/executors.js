import { h } from "../dom.js";
import { bytes, duration, epoch } from "../format.js";
import { timeColumn } from "../lists.js";
import { filter, numbers, table } from "../table.js";
import { badge, card, gauge } from "../widgets.js";

function standing(app, it) {
  if (!it.isActive) return it.isLost ? ["failed", "Lost"] : ["idle", "Removed"];
  if (app.end) return ["idle", "Ended"];
  return it.isExcluded ? ["warning", "Excluded"] : ["succeeded", "Active"];
}

const identity = (app) => [
  { title: "Executor", value: (it) => it.id, cell: (it) => h("strong", it.id) },
  { title: "State", value: (it) => standing(app, it)[1], cell: (it) => badge(...standing(app, it)) },
  {
    title: "Host",
    value: (it) => it.node ?? it.hostPort,
    cell: (it) => h("span", { title: it.hostPort }, it.node ?? it.hostPort),
  },
];

const work = [numbers("Tasks done", (it) => it.completedTasks), numbers("Failed", (it) => it.failedTasks)];

const size = (title, field) => numbers(title, (it) => it[field], bytes, { optional: true });

export async function executors(app) {
  const all = await app.get("allexecutors");
  const [living, gone] = [true, false].map((isActive) => all.filter((it) => it.isActive === isActive));
  const common = {
    key: (it) => it.id,
    text: (it) => `${it.id} ${it.node ?? ""} ${it.hostPort} ${it.removeReason ?? ""}`,
  };
  const livingColumns = [
    ...identity(app),
    timeColumn("Added", (it) => epoch(it.addTime)),
    {
      ...numbers("Busy slots", (it) => it.activeTasks),
      cell: (it) =>
        it.maxTasks > 0 && gauge(`${it.activeTasks} / ${it.maxTasks}`, it.activeTasks / it.maxTasks, "running"),
    },
    ...work,
    numbers("Time in tasks", (it) => it.totalDuration, duration),
    size("Resident", "residentMemory"),
    size("Stored", "memoryUsed"),
    size("On disk", "diskUsed"),
    size("Input", "totalInputBytes"),
    size("Shuffle read", "totalShuffleRead"),
    size("Shuffle write", "totalShuffleWrite"),
  ];
  const goneColumns = [
    ...identity(app),
    { title: "Reason", class: "wraps", cell: (it) => it.removeReason },
    timeColumn("Removed", (it) => epoch(it.removeTime)),
    numbers("Lived", (it) => epoch(it.removeTime) - epoch(it.addTime), duration),
    ...work,
  ];
  const nothing = "No executor has registered, or all have gone.";
  return [
    gone.length > 0 &&
      card("Lost and removed", table({ ...common, name: "gone", columns: goneColumns, sort: "-removed" }, gone)),
    card(
      "Executors",
      table({ ...common, name: "executors", columns: livingColumns, sort: "executor", empty: nothing }, living),
      filter("executors"),
    ),
  ];
}
