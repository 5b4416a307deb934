// Views describe elements as plain objects, and `patch` changes only what differs, so that a refresh keeps the scroll
// position, the focus and the selection. A string always becomes a text node, and never markup.

const SVG = "http://www.w3.org/2000/svg";
const applied = new WeakMap();

const flatten = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** Describes an element, such as h("a.button", { href }, "Next"). A `key` tells it from its siblings. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const { key, ...attributes } = rest[0]?.constructor === Object && !rest[0].tag ? rest.shift() : {};
  attributes.class = [...classes, attributes.class].filter(Boolean).join(" ") || null;
  return { tag, kind: `${selector}#${key}`, attributes, children: flatten(rest) };
}

/** Makes the children of `parent` what `children` describes. */
export function patch(parent, ...children) {
  // A child is known by its selector and key, and by its place among those that share them.
  const counts = new Map();
  const wanted = new Map();
  for (const child of flatten(children)) {
    const { kind = "text" } = child;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    wanted.set(`${kind}:${counts.get(kind)}`, child);
  }
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const id = applied.get(node)?.id;
    if (wanted.has(id)) kept.set(id, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [id, child] of wanted) {
    const node = kept.get(id) ?? create(parent, child.tag);
    if (child.tag) {
      setAttributes(node, applied.get(node)?.attributes ?? {}, child.attributes);
      patch(node, child.children);
    } else if (node.data !== String(child)) {
      node.data = child;
    }
    applied.set(node, { id, attributes: child.attributes });
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function create(parent, tag) {
  if (!tag) return document.createTextNode("");
  return tag === "svg" || parent.namespaceURI === SVG
    ? document.createElementNS(SVG, tag)
    : document.createElement(tag);
}

function setAttributes(node, before, after) {
  for (const name of Object.keys({ ...before, ...after })) {
    const value = after[name] ?? false;
    if (value === (before[name] ?? false)) continue;
    if (name.startsWith("on")) node[name] = value || null;
    // The security policy forbids the `style` attribute, but not the object behind it.
    else if (name === "style") node.style.cssText = value || "";
    else if (name === "value") node.value = node === document.activeElement ? node.value : value || "";
    else if (value === false) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : value);
  }
}
