import { h } from "../dom.js";
import { filter, table } from "../table.js";
import { card, note } from "../widgets.js";

export async function settings(app) {
  const { sparkProperties } = await app.get("environment");
  const columns = [
    { title: "Setting", class: "wraps", value: ([key]) => key, cell: ([key]) => h("code", key) },
    { title: "Value", class: "wraps", cell: ([, value]) => h("code", value) },
  ];
  const spec = {
    name: "settings",
    columns,
    sort: "setting",
    key: ([key]) => key,
    text: (pair) => pair.join("="),
    empty: "Nothing is set.",
  };
  return card(
    "Settings",
    [table(spec, sparkProperties), note("Settings that are not listed have their defaults. Credentials are hidden.")],
    app.isHistory && h("a.button", { href: app.logs, download: true }, "Download the event log"),
    filter(spec.name),
  );
}
