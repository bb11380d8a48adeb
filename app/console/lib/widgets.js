// The pieces that pages are made of.

import { reportFailure } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { number, percent } from "./format.js";

export const note = (...content) => h("p.note", content);
export const badge = (text, style = "") => h(`span.badge${style}`, text);
export const linkTo = (section, name, text = name) => h("a", { href: `#/${section}/${name}` }, text);
export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));
export const fold = (summary, ...content) => h("details.fold", h("summary", summary), h("div.stack", content));
export const columns = (...children) => h("div.columns", children);

/** The API's descriptions and messages set code between backticks. */
export const described = (text = "") => text.split("`").map((piece, index) => (index % 2 ? h("code", piece) : piece));

export const heading = (title, subtitle, ...actions) =>
  h("header.heading", h("div", h("h1", title), h("p", subtitle)), h("div.row", actions));

export const card = (title, ...content) => h("section.card", title && h("h2", title), content);

export const empty = (title, text, ...actions) =>
  h("div.empty", h("h2", title), h("p", text), actions.length > 0 && h("div.row", actions));

/** A handler that ignores presses while its work is under way, and says so if that fails. */
export function guarded(work) {
  return async (event) => {
    event.preventDefault();
    const button = event.submitter ?? event.currentTarget;
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    try {
      await work();
    } catch (error) {
      reportFailure(error);
    }
    button.ariaDisabled = null;
  };
}

export const action = (label, work, style = "", key) =>
  h(`button${style}`, { type: "button", onclick: guarded(work), "data-key": key }, label);

/** Each choice is a value, or a pair of a value and its label. */
export function select(choices, chosen, attributes = {}) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  return h(
    "select",
    attributes,
    pairs.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

export const textBox = (text, label = "Text") =>
  h("textarea.prose", { rows: 2, dir: "auto", spellcheck: "false", maxlength: 20_000, "aria-label": label }, text);

/** Changes a control as if the reader had. */
export function enter(control, value) {
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

export function slider(label, attributes, valueOf = Number) {
  const input = h("input", { type: "range", ...attributes, oninput: update });
  const output = h("b");
  const node = field([label, output], input);
  node.read = () => valueOf(input.value);
  function update() {
    input.ariaValueText = fill(output, number(node.read())).textContent;
  }
  update();
  return node;
}

/** Each column is `[title, row => content, style]`. */
export function table(columnList, rows) {
  const head = columnList.map(([title, , style = ""]) => h(`th${style}`, { scope: "col" }, title));
  const cells = (row) => columnList.map(([, content, style = ""]) => h(`td${style}`, [content(row)]));
  return h(
    "div.scroll",
    h(
      "table.list",
      h("thead", h("tr", head)),
      h(
        "tbody",
        rows.map((row) => h("tr", cells(row))),
      ),
    ),
  );
}

/** A table of cells that has a name for each row and column. */
export function matrix(rowNames, columnNames, cell, style = "") {
  const head = h(
    "tr",
    h("td"),
    columnNames.map((name) => h("th", { scope: "col" }, h("span", name))),
  );
  const row = (name, i) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      columnNames.map((_, j) => cell(i, j)),
    );
  return h("div.scroll", h(`table.matrix${style}`, h("thead", head), h("tbody", rowNames.map(row))));
}

/** Pairs of a name and a value. Those with no value are left out. */
export function facts(pairs, style = "") {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h(
    `dl.facts${style}`,
    given.map(([name, value]) => h("div", h("dt", name), h("dd", [value]))),
  );
}

export const figures = (pairs) => facts(pairs, ".figures");

/** Pairs of a label and a value, as bars. `full` is the value that fills one; with `onPick`, each is a button. */
export function bars(pairs, { format = percent, full, onPick } = {}) {
  const longest = full ?? Math.max(...pairs.map(([, value]) => Math.abs(value)), Number.MIN_VALUE);
  const bar = ([label, value], index) =>
    h(
      `${onPick ? "button" : "div"}.bar${value < 0 ? ".against" : ""}`,
      { "--share": Math.abs(value) / longest, onclick: onPick && (() => onPick(index)), "data-key": `bar ${index}` },
      h("bdi", { title: label }, label),
      h("i"),
      h("span", format(value)),
    );
  return h("div.bars", pairs.map(bar));
}
