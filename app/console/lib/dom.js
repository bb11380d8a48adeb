// Builds elements. A string is only ever a text node, so nothing that users write can become markup.

const isGiven = (value) => value !== undefined && value !== null && value !== false;

/** Replaces a node's children. Arrays are flattened, and null, undefined and false are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return node;
}

function build(namespace, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElementNS(namespace, tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  if (classes.length) node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes).filter(([, value]) => isGiven(value))) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** `h("a.button", { href, onclick, "--hue": 30 }, "Text", child)`. The attributes may be left out. */
export const h = (selector, ...children) => build("http://www.w3.org/1999/xhtml", selector, children);
export const svg = (selector, ...children) => build("http://www.w3.org/2000/svg", selector, children);

/** The text, with each span replaced by `mark(its text, span)`. Spans count code points, as the API does. */
export function marked(text, spans, mark = (words) => h("mark", words)) {
  const characters = [...text];
  const between = (start, end) => characters.slice(start, end).join("");
  const pieces = [];
  let position = 0;
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    if (span.start < position || span.end <= span.start) continue;
    pieces.push(between(position, span.start), mark(between(span.start, span.end), span));
    position = span.end;
  }
  return [...pieces, between(position)];
}

/** Steps by the golden angle, so that any few categories in a row differ. */
export const hueOf = (index) => (185 + index * 137.5) % 360;
