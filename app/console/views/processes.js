// The random processes behind the nonparametric models, to play with.

import { call } from "../lib/api.js";
import { picture, plot } from "../lib/charts.js";
import { h, hueOf, svg } from "../lib/dom.js";
import { counted, number, percent } from "../lib/format.js";
import { live } from "../lib/live.js";
import { card, columns, heading, note, slider } from "../lib/widgets.js";

const STICKS = 30;
const CUSTOMERS = 200;
const SHOWN_TABLES = 60;
const ROOM = { width: 440, height: 260 };
const ATOM_RANGE = [-3.5, 3.5];

const numbered = (values) => values.map((value, index) => [index + 1, value]);

function stickBreaking({ weights, expected_weights, remainder }) {
  const piece = (weight, index) => h("i", { "--share": weight, "--hue": hueOf(index), title: percent(weight) });
  return [
    h("div.stick", weights.map(piece)),
    plot("The pieces of the stick", "Piece", [
      { name: "This draw", style: "stems", points: numbered(weights) },
      { name: "On average", style: "dashed", points: numbered(expected_weights) },
    ]),
    note(`Each break takes a random share of what is left. After ${STICKS} breaks, ${percent(remainder)} remains.`),
  ];
}

function drawnDistribution({ atoms, weights }) {
  const inView = atoms.map((atom, index) => [atom, weights[index]]).filter(([atom]) => Math.abs(atom) <= ATOM_RANGE[1]);
  const tallest = Math.max(...weights);
  const bell = Array.from({ length: 71 }, (_, step) => ATOM_RANGE[0] + step / 10).map((x) => [
    x,
    tallest * Math.exp((-x * x) / 2),
  ]);
  const series = [
    { name: "This draw", style: "stems", points: inView.filter(([, weight]) => weight > tallest / 1000) },
    { name: "Shape of the base distribution", style: "dashed", points: bell },
  ];
  return [
    plot("A distribution drawn from the process", "Value", series, ATOM_RANGE),
    note(
      "Each piece of a stick lands on a value drawn from a bell curve. More concentration follows the curve closer.",
    ),
  ];
}

function diningRoom(allSizes) {
  const sizes = allSizes.slice(0, SHOWN_TABLES);
  const perRow = Math.max(4, Math.ceil(Math.sqrt(2 * sizes.length)));
  const cell = ROOM.width / perRow;
  const top = (ROOM.height - cell * Math.ceil(sizes.length / perRow)) / 2;
  const tables = sizes.map((size, index) => {
    const x = ((index % perRow) + 0.5) * cell;
    const y = (Math.floor(index / perRow) + 0.5) * cell + top;
    const r = 9 + (cell / 2 - 11) * Math.sqrt(size / Math.max(...sizes));
    return [svg("circle.table", { cx: x, cy: y, r, "--hue": hueOf(index) }), svg("text.strong", { x, y }, size)];
  });
  return picture("The customers at each table", ROOM.width, ROOM.height, tables);
}

function restaurant({ seating, table_sizes, tables, expected_tables, expected_growth }) {
  let opened = 0;
  const growth = seating.map((table) => (opened = Math.max(opened, table + 1)));
  const chart = plot("Tables as customers arrive", "Customers", [
    { name: "Tables in this draw", style: "line", points: numbered(growth) },
    { name: "On average", style: "dashed", points: numbered(expected_growth) },
  ]);
  const hidden = tables > SHOWN_TABLES ? ` The first ${SHOWN_TABLES} are shown.` : "";
  const outcome = `${CUSTOMERS} customers opened ${counted(tables, "table")}, against ${number(expected_tables)} on average.`;
  return [columns(diningRoom(table_sizes), chart), note(`Busy tables draw more customers. ${outcome}${hidden}`)];
}

export function processesView() {
  const powerOfTen = (exponent) => Number((10 ** exponent).toPrecision(2));
  const concentration = slider("Concentration α", { min: -1, max: 2, step: 0.05, value: 0.7 }, powerOfTen);
  const discount = slider("Discount d", { min: 0, max: 0.95, step: 0.05, value: 0 });
  const controls = h("div.row.controls", concentration, discount, h("button", { onclick: drawAgain }, "Draw again"));
  let seed = 1;

  function drawAgain() {
    seed += 1;
    controls.dispatchEvent(new Event("input"));
  }
  function panel(title, process, sizes, draw) {
    const body = () => ({ concentration: concentration.read(), discount: discount.read(), ...sizes, seed });
    return card(
      title,
      live(async (signal) => draw(await call("POST", `processes/${process}`, { body: body(), signal })), controls),
    );
  }
  return [
    heading("Processes", "How the models expect the unseen: a few things are common, and new ones never stop coming."),
    card(
      null,
      controls,
      note(
        "With no discount this is the Dirichlet process. A discount makes it Pitman-Yor, with the long tail that words have.",
      ),
    ),
    columns(
      panel("Stick breaking", "stick-breaking", { sticks: STICKS }, stickBreaking),
      panel("A draw from the process", "dirichlet-process", { sticks: 300, samples: 0 }, drawnDistribution),
    ),
    panel("The Chinese restaurant", "chinese-restaurant", { customers: CUSTOMERS }, restaurant),
  ];
}
