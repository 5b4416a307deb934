import { stageList } from "../lists.js";
import { option } from "../route.js";
import { filter } from "../table.js";
import { card, chooser } from "../widgets.js";
import { stage } from "./stage.js";

export async function stages(app, id, attempt = 0) {
  if (id) return stage(app, id, attempt);
  const [all, findings] = await Promise.all([app.getStages(), app.get("findings")]);
  // A query's every job lists the stages before it as skipped, and they would bury the rest.
  const shown = all.filter((it) => (it.status === "SKIPPED") === (option("show") === "skipped"));
  const choice = chooser("show", { "Run or pending": null, Skipped: "skipped" }, { "stages.page": null });
  return card(
    "Stages",
    stageList(app, shown, findings, option("show") ? { empty: "No stage was skipped." } : {}),
    choice,
    filter("stages"),
  );
}
