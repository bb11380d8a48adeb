// A corpus's entropy, as context grows.

import { plot } from "../lib/charts.js";
import { bytes, number } from "../lib/format.js";
import { card, columns, figures, note } from "../lib/widgets.js";

function curve(unit, { points, frequency_bits, distinct }) {
  const chart = plot(`Bits per ${unit} as context grows`, `Earlier ${unit}s known`, [
    { name: "On held-out text", style: "dotted", points: points.map(({ context, bits }) => [context, bits]) },
    { name: "From frequencies alone", style: "dashed", points: points.map(({ context }) => [context, frequency_bits]) },
  ]);
  return card(`Bits per ${unit}`, chart, note(`The text has ${number(distinct)} different ${unit}s.`));
}

export function entropyPlayground({ metrics }) {
  const totals = figures([
    ["Bits per word", number(metrics.bits_per_word)],
    ["Bits per character", number(metrics.bits_per_character)],
    ["Information", bytes(metrics.information_bits / 8)],
    ["As plain text", bytes(metrics.text_bytes)],
  ]);
  return [
    card(
      null,
      totals,
      note("The more that is known of what came before, the fewer bits it takes to say what comes next."),
    ),
    columns(curve("word", metrics.words), curve("character", metrics.characters)),
  ];
}
