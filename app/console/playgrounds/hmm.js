// Hidden Markov models: the trellis of a sequence, and the matrices to edit.

import { get, run, train } from "../lib/api.js";
import { picture, polyline } from "../lib/charts.js";
import { h, svg } from "../lib/dom.js";
import { clipped, number, percent } from "../lib/format.js";
import { live, problem } from "../lib/live.js";
import { modelNames, unusedName } from "../lib/names.js";
import { action, card, enter, facts, field, guarded, matrix, note } from "../lib/widgets.js";

const TRELLIS = { left: 84, top: 28, across: 68, down: 54, radius: 20, states: 24, symbols: 60 };
const MOST_EDITED_CELLS = 1500;

function trellis(symbols, states, path, posteriors) {
  const x = (position) => TRELLIS.left + (position + 0.5) * TRELLIS.across;
  const y = (state) => TRELLIS.top + (state + 0.5) * TRELLIS.down;
  const best = path.map((name) => states.indexOf(name));
  function node(position, state) {
    const share = posteriors[position][state];
    const circle = { cx: x(position), cy: y(state), r: TRELLIS.radius, "--share": share };
    return [
      svg(`circle.state${best[position] === state ? ".best" : ""}`, circle),
      svg("text.strong", { x: circle.cx, y: circle.cy }, `${Math.round(100 * share)}%`),
    ];
  }
  const drawing = picture(
    `The best path: ${path.join(", ")}`,
    x(symbols.length - 0.5),
    y(states.length - 0.5),
    states.map((name, state) => svg("text.end.strong", { x: TRELLIS.left, y: y(state) }, clipped(name, 11))),
    symbols.map((symbol, position) => svg("text.strong", { x: x(position), y: 12 }, clipped(symbol, 9))),
    polyline(
      ".path",
      best.map((state, position) => [x(position), y(state)]),
    ),
    symbols.map((_, position) => states.map((_, state) => node(position, state))),
  );
  return h("div.scroll.trellis", drawing);
}

async function decoding(model, symbols, signal) {
  if (!symbols.length) return note("Type some symbols, or sample a sequence.");
  const body = { sequences: [symbols] };
  const [likelihood, decoded] = await Promise.all([
    run(model, "likelihood", { ...body, posteriors: true }, signal),
    run(model, "decode", body, signal),
  ]);
  const [{ posteriors, logprob }] = likelihood.results;
  const [best] = decoded.results;
  if (!best.states) return problem({ message: best.reason });
  const drawn = symbols.slice(0, TRELLIS.symbols);
  const path = best.states.slice(0, drawn.length);
  // Of many states, only those on the best path are drawn.
  const states = likelihood.states.length > TRELLIS.states ? [...new Set(path)] : likelihood.states;
  const shares = posteriors.map((row) => states.map((name) => row[likelihood.states.indexOf(name)]));
  return [
    trellis(drawn, states, path, shares),
    note(
      "The line is the best path. Each circle is a state’s probability there, given the whole sequence.",
      drawn.length < symbols.length && ` The first ${drawn.length} symbols are drawn.`,
    ),
    facts([
      ["Log probability of the sequence", number(logprob)],
      ["The best path’s share of it", percent(Math.exp(best.logprob - logprob))],
    ]),
  ];
}

/** Inputs for rows of probabilities. `read()` gives the rows, each scaled to sum to 1. */
function editableMatrix(title, rowNames, columnNames, given) {
  const rows = structuredClone(given);
  function cell(i, j) {
    function oninput({ target }) {
      rows[i][j] = target.valueAsNumber;
      target.style.setProperty("--share", Math.min(1, rows[i][j] || 0));
    }
    const value = Number(rows[i][j].toPrecision(2));
    const label = `${title}: ${rowNames[i]}, ${columnNames[j]}`;
    return h(
      "td",
      h("input", {
        type: "number",
        min: 0,
        step: "any",
        required: true,
        value,
        "--share": value,
        "aria-label": label,
        oninput,
      }),
    );
  }
  function scaled(row, i) {
    const total = row.reduce((sum, value) => sum + value);
    if (!total) throw new Error(`${title}: the row “${rowNames[i]}” is all zeros. Give one of its cells a value.`);
    return row.map((value) => value / total);
  }
  return { node: h("div.stack", h("h3", title), matrix(rowNames, columnNames, cell)), read: () => rows.map(scaled) };
}

async function editor(model) {
  const sizes = model.metrics;
  if (!(sizes.states * (sizes.states + sizes.symbols) <= MOST_EDITED_CELLS)) {
    return note(
      `With ${number(sizes.states)} states and ${number(sizes.symbols)} symbols, they are too many to edit here.`,
    );
  }
  const { states, symbols, ...given } = await get(`models/${model.name}/parameters`);
  const start = editableMatrix("Start", ["at first"], states, [given.start]);
  const transitions = editableMatrix("Transitions", states, states, given.transitions);
  const emissions = editableMatrix("Emissions", states, symbols, given.emissions);
  // A learnt model stays as it is, so that it goes on following its corpus.
  const isLearnt = Boolean(model.corpus);
  async function save() {
    const edited = { start: start.read()[0], transitions: transitions.read(), emissions: emissions.read() };
    const name = isLearnt ? unusedName(`${model.name}-edited`, await modelNames()) : model.name;
    await train(name, { kind: "hmm", states, symbols, ...edited });
  }
  return h(
    "form.stack",
    { onsubmit: guarded(save) },
    h("div.matrices", start.node, transitions.node, emissions.node),
    h(
      "div.row",
      h("button.primary", isLearnt ? "Save as a new model" : "Save as a new version"),
      note("Each row is scaled to sum to 1."),
    ),
  );
}

const sequences = new Map(); // by model, so that a sequence can be seen again under edited matrices

export async function hmmPlayground(model) {
  const separator = model.options.tokenizer === "characters" ? "" : " ";
  const sample = async (seed) => (await run(model, "sample", { length: 10, seed })).results[0].symbols.join(separator);
  const value = sequences.get(model.name) ?? (await sample(1));
  const sequence = h("input.prose", {
    value,
    spellcheck: "false",
    maxlength: 5000,
    oninput: () => sequences.set(model.name, sequence.value),
  });
  const symbols = () => (separator ? (sequence.value.match(/\S+/g) ?? []) : [...sequence.value]);
  return [
    h(
      "div.row.controls",
      field("Observed symbols", sequence),
      action("Sample a sequence", async () => enter(sequence, await sample())),
    ),
    card(
      "Trellis",
      live((signal) => decoding(model, symbols(), signal), sequence),
    ),
    card("Probabilities", await editor(model)),
  ];
}
