// The URL holds all that the page shows, as #/APPLICATION/VIEW/ID...?OPTIONS. Being in the fragment, it does not depend
// on the path under which a proxy serves the page.

function parse() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  return { path, options: new URLSearchParams(query) };
}

/** The parts of the path: the application, the view, and the ids that the view takes. */
export const parts = () => parse().path.split("/").filter(Boolean).map(decodeURIComponent);

export const option = (name) => parse().options.get(name);

/** The URL of a view of `application`. */
export const hrefIn = (application, ...view) => `#/${[application, ...view].map(encodeURIComponent).join("/")}`;

/** The URL of a view of the current application. */
export const href = (...view) => hrefIn(parts()[0], ...view);

/** The current URL with some options changed. An empty one is removed. */
export function withOptions(changes) {
  const { path, options } = parse();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === "") options.delete(name);
    else options.set(name, value);
  }
  return `#/${path}${options.size ? `?${options}` : ""}`;
}
