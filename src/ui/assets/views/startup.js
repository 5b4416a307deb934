import { h } from "../dom.js";
import { duration, max } from "../format.js";
import { table } from "../table.js";
import { card } from "../widgets.js";

export async function startup(app) {
  const steps = await app.get("startup");
  const start = Math.min(...steps.map((step) => step.start));
  const [span, longest] = [
    max(steps, (step) => step.start + step.duration - start),
    max(steps, (step) => step.duration),
  ];
  const bar = (step) => {
    const style = `left: ${(100 * (step.start - start)) / span}%; width: ${(100 * step.duration) / span}%`;
    return h("div.step", h("span", { class: step.duration === longest ? "hot" : "hue0", style }));
  };
  const columns = [
    { title: "Step", cell: (step) => step.name },
    { title: "Began after", class: "number", cell: (step) => duration(step.start - start) },
    { title: "Duration", class: "number", cell: (step) => duration(step.duration) },
    { title: "Sequence", class: "wide", cell: bar },
  ];
  return card(
    "Start-up",
    table({ name: "steps", columns, empty: "The event log does not record the driver's start-up." }, steps),
  );
}
