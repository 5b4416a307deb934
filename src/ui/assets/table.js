// Tables that are sorted, filtered and paged by options in the URL, which begin with the table's name.
//
// A column is { title, cell(row), value(row), class }. One with a `value` can be sorted. One of class `number` starts
// with its highest value, and one with `optional` is left out if no row has a value.

import { h } from "./dom.js";
import { count, NONE } from "./format.js";
import { option, withOptions } from "./route.js";
import { empty } from "./widgets.js";

const PAGE_SIZE = 50;
const collator = new Intl.Collator("en", { numeric: true });

const slug = (column) => column.title.toLowerCase().replaceAll(" ", "-");

/** A column of numbers, in which zero is left faint so that the rest stands out. */
export function numbers(title, value, format = count, more = {}) {
  const cell = (row) => (value(row) ? format(value(row)) : h("span.faint", value(row) === 0 ? "0" : NONE));
  return { title, value, cell, class: "number", ...more };
}

/** What the URL asks of a table. `sort` is the default order: a column's title in lower case, after "-" to descend. */
export function request({ name, columns, sort = "" }) {
  const order = option(`${name}.sort`) ?? sort;
  const page = Math.max(1, Number.parseInt(option(`${name}.page`), 10) || 1);
  return {
    column: columns.find((column) => column.value && slug(column) === order.replace(/^-/, "")),
    descending: order.startsWith("-"),
    offset: (page - 1) * PAGE_SIZE,
    length: PAGE_SIZE,
  };
}

/** A table of `rows`, all of which are at hand. `text(row)` is what a filter searches. */
export function table(spec, rows) {
  const columns = spec.columns.filter((column) => !column.optional || rows.some(column.value));
  const { column, descending, offset, length } = request(spec);
  const wanted = option(`${spec.name}.filter`)?.trim().toLowerCase();
  const found = wanted ? rows.filter((row) => spec.text(row).toLowerCase().includes(wanted)) : [...rows];
  if (column) found.sort((a, b) => compare(column.value(a), column.value(b)) * (descending ? -1 : 1));
  const nothing = rows.length ? `Nothing matches “${wanted}”.` : spec.empty;
  return page({ ...spec, columns, empty: nothing }, found.slice(offset, offset + length), found.length);
}

function compare(a, b) {
  return typeof a === "string" || typeof b === "string" ? collator.compare(a ?? "", b ?? "") : (a || 0) - (b || 0);
}

/** The page of a table that `request` named, out of `total` rows. */
export function page(spec, rows, total) {
  if (!total) return empty(spec.empty);
  const asked = request(spec);
  const cells = (row) => spec.columns.map((column) => h("td", { class: column.class }, column.cell(row)));
  return [
    h(
      "div.scroll",
      h(
        "table",
        { "data-name": spec.name },
        h(
          "thead",
          h(
            "tr",
            spec.columns.map((column) => heading(spec.name, column, asked)),
          ),
        ),
        h(
          "tbody",
          rows.map((row) => h("tr", { key: spec.key?.(row) }, cells(row))),
        ),
      ),
    ),
    (total > asked.length || asked.offset > 0) && pager(spec.name, asked, total),
  ];
}

function heading(name, column, asked) {
  const isSorted = column === asked.column;
  const descends = isSorted ? !asked.descending : column.class === "number";
  const href = withOptions({ [`${name}.sort`]: (descends ? "-" : "") + slug(column), [`${name}.page`]: null });
  return h(
    "th",
    { scope: "col", class: column.class, "aria-sort": isSorted && (asked.descending ? "descending" : "ascending") },
    column.value ? h("a", { href }, column.title) : column.title,
  );
}

function pager(name, { offset, length }, total) {
  const [current, last] = [offset / length + 1, Math.ceil(total / length)];
  const step = (text, target) => {
    const number = Math.min(Math.max(target, 1), last);
    const href = withOptions({ [`${name}.page`]: number > 1 ? number : null });
    return h("a.button", { href, "aria-disabled": number === current && "true" }, text);
  };
  const range = offset < total ? `${count(offset + 1)}–${count(Math.min(offset + length, total))}` : "None";
  return h("nav.pager", { "aria-label": `Pages of ${name}` }, h("span", `${range} of ${count(total)}`), [
    step("First", 1),
    step("Previous", current - 1),
    step("Next", current + 1),
    step("Last", last),
  ]);
}

/** The box that filters the table of that name. */
export function filter(name) {
  // Typing replaces the URL, so that Back does not go through each letter.
  const oninput = ({ target }) =>
    location.replace(withOptions({ [`${name}.filter`]: target.value, [`${name}.page`]: null }));
  const label = `Filter ${name}`;
  return h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value: option(`${name}.filter`),
    oninput,
  });
}
