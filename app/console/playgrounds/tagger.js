// Taggers: each word's tag, or the spans that the tags mark, in the text.

import { get, run } from "../lib/api.js";
import { h, hueOf, marked } from "../lib/dom.js";
import { number, percent } from "../lib/format.js";
import { live } from "../lib/live.js";
import { bars, card, columns, figures, note, textBox } from "../lib/widgets.js";

const SURE = 0.8;

function quality({ accuracy, unknown_accuracy, held_out_tokens, confusions = [] }) {
  if (!held_out_tokens) return note("No text was held out to measure it on.");
  const mistakes = confusions.slice(0, 5).map((each) => [`${each.gold} as ${each.predicted}`, each.count]);
  return [
    figures([
      ["Accuracy", percent(accuracy)],
      ["On new words", percent(unknown_accuracy)],
      ["Held-out tokens", number(held_out_tokens)],
    ]),
    mistakes.length > 0 && [h("h3", "Its commonest mistakes"), bars(mistakes, { format: number })],
  ];
}

export async function taggerPlayground(model, sample) {
  const { tags, span_labels } = await get(`models/${model.name}/tags`);
  const labels = span_labels.length ? span_labels : tags;
  const text = textBox(sample);

  function tagged(words, { label, confidence }) {
    const attributes = { "--hue": hueOf(labels.indexOf(label)), title: `${percent(confidence)} sure` };
    return h(`span.tagged${confidence < SURE ? ".unsure" : ""}`, attributes, h("span", words), h("small", label));
  }
  async function tag(signal) {
    const written = text.value;
    if (!written.trim()) return card(null, note("Type a sentence to see its tags."));
    const [result] = (await run(model, "tag", { texts: [written], confidence: true }, signal)).results;
    const tokens = result.offsets.map(([start, end], i) => ({
      start,
      end,
      label: result.tags[i],
      confidence: result.confidences[i],
    }));
    const doubts = tokens
      .map((token, i) => [`${result.tokens[i]} · ${token.label}`, token.confidence])
      .sort((a, b) => a[1] - b[1]);
    return [
      card(
        result.spans ? "Spans" : "Tags",
        h("p.prose.tags", { dir: "auto" }, marked(written, result.spans ?? tokens, tagged)),
        note(
          result.spans?.length === 0
            ? "It finds no span in this text."
            : `A dashed edge means that it is less than ${100 * SURE}% sure.`,
        ),
      ),
      columns(
        card("Where it is least sure", bars(doubts.slice(0, 6), { full: 1 })),
        card("How good it is", quality(model.metrics)),
      ),
    ];
  }
  return [text, live(tag, text)];
}
