// Spellers: corrections marked in the text, with the other readings of each.

import { run } from "../lib/api.js";
import { h, marked } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { live } from "../lib/live.js";
import { bars, card, enter, note, textBox } from "../lib/widgets.js";

const MOST_EXPLAINED = 12;

/** Swaps two letters in each of the first two long words, so that there is something to correct. */
function withSlips(text) {
  let left = 2;
  return text.replace(/(\p{L}{3})(\p{L})(\p{L})(\p{L}+)/gu, (word, start, a, b, end) =>
    left-- > 0 ? start + b + a + end : word,
  );
}

function readings({ original, replacement, probability, alternatives }) {
  const pairs = [[replacement, probability], ...alternatives.map((each) => [each.text, each.probability])];
  return card(`“${original}” may mean`, bars(pairs, { full: 1 }));
}

export function spellerPlayground(model, sample) {
  const text = textBox(withSlips(sample));
  async function correct(signal) {
    const written = text.value;
    if (!written.trim()) return card(null, note("Type something, mistakes and all."));
    const [{ text: corrected, corrections }] = (await run(model, "correct", { texts: [written] }, signal)).results;
    const change = (original, { replacement }) => [h("del", original), h("ins", replacement)];
    const accept = h("button", { onclick: () => text.value === written && enter(text, corrected) }, "Accept them all");
    return [
      card(
        corrections.length ? counted(corrections.length, "correction") : "Nothing to correct",
        h("p.prose", { dir: "auto" }, marked(written, corrections, change)),
        corrections.length > 0 && h("div.row", accept),
      ),
      h("div.columns.thirds", corrections.slice(0, MOST_EXPLAINED).map(readings)),
    ];
  }
  return [text, live(correct, text)];
}
