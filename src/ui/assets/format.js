// Numbers and times as people read them. What is unknown is a dash.

export const NONE = "–";

const known = (format) => (value) => (Number.isFinite(value) ? format(value) : NONE);
const integers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const twoPlaces = (number) => String(number).padStart(2, "0");

export const count = known(integers.format);

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const percent = known((share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`));

export const bytes = known((size) => {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  for (; size >= 999.5 && unit < units.length - 1; unit++) size /= 1024;
  return `${threeDigits.format(size)} ${units[unit]}`;
});

/** Of milliseconds. */
export const duration = known((ms) => {
  if (ms > 0 && ms < 0.9995) return `${count(Math.ceil(ms * 1000))} µs`;
  if (ms < 999.5) return `${threeDigits.format(Math.max(ms, 0))} ms`;
  if (ms < 59_950) return `${threeDigits.format(ms / 1000)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${twoPlaces(seconds % 60)} s`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h ${twoPlaces(minutes % 60)} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
});

/** The epoch milliseconds of one of Spark's dates, such as 2024-01-31T12:00:00.000GMT. */
export const epoch = (date) => (date ? Date.parse(date.replace("GMT", "Z")) : undefined);

/** In the reader's time zone, with the date unless that is today. */
export const clock = known((ms) => {
  const time = new Date(ms);
  const ofDay = [time.getHours(), time.getMinutes(), time.getSeconds()].map(twoPlaces).join(":");
  if (time.toDateString() === new Date().toDateString()) return ofDay;
  return `${time.getFullYear()}-${twoPlaces(time.getMonth() + 1)}-${twoPlaces(time.getDate())} ${ofDay}`;
});

/** `text` with only the last part of each URL, which is the part that tells tables apart. */
export const withoutFolders = (text) => text.replace(/\b[a-z0-9]+:\/[^\s,]*\/(?=[^\s,/])/g, "");

export const sum = (items, value) => items.reduce((total, item) => total + (value(item) || 0), 0);

export const max = (items, value) => items.reduce((most, item) => Math.max(most, value(item) || 0), 0);

/** The `limit` items with the highest values. */
export const top = (items, value, limit) => items.toSorted((a, b) => value(b) - value(a)).slice(0, limit);
