import { h } from "../dom.js";
import { bytes, count } from "../format.js";
import { href } from "../route.js";
import { numbers, table } from "../table.js";
import { card, progress, tiles, title } from "../widgets.js";

const sizes = [numbers("In memory", (it) => it.memoryUsed, bytes), numbers("On disk", (it) => it.diskUsed, bytes)];

export async function storage(app, id) {
  if (id) return dataset(await app.get(`storage/rdd/${id}`));
  const columns = [
    {
      title: "Dataset",
      value: (it) => it.id,
      cell: (it) => h("a", { href: href("storage", it.id) }, `Dataset ${it.id}`),
    },
    { title: "Name", class: "wide", value: (it) => it.name, cell: (it) => it.name },
    { title: "Level", cell: (it) => it.storageLevel },
    { title: "Partitions cached", cell: (it) => progress(it.numCachedPartitions, 0, it.numPartitions) },
    ...sizes,
  ];
  const empty = "Nothing is cached. What an application keeps with cache(), persist() or CACHE TABLE appears here.";
  return card(
    "Storage",
    table({ name: "datasets", columns, sort: "dataset", key: (it) => it.id, empty }, await app.get("storage/rdd")),
  );
}

function dataset(it) {
  const columns = [
    { title: "Block", value: (block) => block.blockName, cell: (block) => block.blockName },
    { title: "Executors", class: "wide", cell: (block) => block.executors.join(", ") },
    ...sizes,
  ];
  return [
    title(`Dataset ${it.id}`, `${it.name} · ${it.storageLevel}`),
    tiles(
      ["Partitions cached", `${count(it.numCachedPartitions)} / ${count(it.numPartitions)}`],
      ["In memory", bytes(it.memoryUsed)],
      ["On disk", bytes(it.diskUsed)],
    ),
    card(
      "Partitions",
      table({ name: "partitions", columns, sort: "block", empty: "No partition is cached." }, it.partitions ?? []),
    ),
  ];
}
