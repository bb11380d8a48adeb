// Classifiers: a text's labels, the words that decided, and the confusion matrix.

import { run } from "../lib/api.js";
import { h, marked } from "../lib/dom.js";
import { clipped, number, percent } from "../lib/format.js";
import { live } from "../lib/live.js";
import { bars, card, columns, figures, matrix, note, textBox } from "../lib/widgets.js";

const MOST_LABELS = 40;

function decision(written, { label, runner_up, words }) {
  if (!words.length) return note("No word of this text tells the labels apart.");
  const heaviest = Math.max(...words.map(({ weight }) => Math.abs(weight)));
  const shade = (text, { weight }) =>
    h(`span.evidence${weight < 0 ? ".against" : ""}`, { "--share": Math.abs(weight) / heaviest }, text);
  return [
    h("p.prose", { dir: "auto" }, marked(written, words, shade)),
    h("div.legend", h("span.for", `For ${label}`), h("span.against", `For ${runner_up}`)),
    bars(
      words.map(({ word, weight }) => [word, weight]),
      { format: number },
    ),
  ];
}

function confusionMatrix({ labels, confusion, accuracy, macro_f1, held_out }) {
  if (!held_out || !confusion) return note("No documents were held out to measure it on.");
  const commonest = [...labels.keys()].sort((a, b) => labels[b].held_out - labels[a].held_out).slice(0, MOST_LABELS);
  const names = commonest.map((index) => clipped(labels[index].label, 20));
  function cell(i, j) {
    const count = confusion[commonest[i]][commonest[j]];
    const share = Math.sqrt(count / (labels[commonest[i]].held_out || 1));
    return h(
      i === j ? "td" : "td.against",
      { "--share": share, title: `${names[i]} taken for ${names[j]}: ${count}` },
      count || "",
    );
  }
  return [
    figures([
      ["Accuracy", percent(accuracy)],
      ["Macro F1", percent(macro_f1)],
      ["Held-out documents", number(held_out)],
    ]),
    matrix(names, names, cell, names.length > 6 ? ".confusion.crowded" : ".confusion"),
    note(
      "Rows are true labels, and columns what the model said.",
      labels.length > MOST_LABELS && ` The ${MOST_LABELS} commonest are shown.`,
    ),
  ];
}

export function classifierPlayground(model, sample) {
  const text = textBox(sample);
  async function classify(signal) {
    const written = text.value;
    if (!written.trim()) return card(null, note("Type or paste a document to see its label."));
    const [result] = (await run(model, "classify", { texts: [written], top_k: 6, explain: true, max_words: 6 }, signal))
      .results;
    const likeliest = Object.entries(result.probabilities).sort((a, b) => b[1] - a[1]);
    return columns(
      card("Label", h("p.verdict", result.label), bars(likeliest, { full: 1 })),
      card("The words that decided", decision(written, result)),
    );
  }
  return [text, live(classify, text), card("Where it goes wrong", confusionMatrix(model.metrics))];
}
