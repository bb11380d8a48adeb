// Word vectors: neighbours, analogies and a map.

import { download, inspect, run } from "../lib/api.js";
import { scatter } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { live } from "../lib/live.js";
import { action, bars, card, enter, field, note } from "../lib/widgets.js";

const wordsIn = (input) => input.value.match(/\S+/g) ?? [];

export async function vectorsPlayground(model) {
  const { points } = await inspect(model, "word-map", { limit: 500 });
  const opening = points.slice(points.length / 10).find(({ word }) => word.length > 4) ?? points[0];
  const positive = h("input", { value: opening?.word, dir: "auto" });
  const negative = h("input", { dir: "auto" });

  async function explore(signal) {
    const body = { positive: wordsIn(positive), negative: wordsIn(negative) };
    if (!body.positive.length) return note("Type a word, or choose one on the map.");
    const { neighbors } = await run(model, "neighbors", body, signal);
    const onPick = (index) => enter(positive, neighbors[index].word);
    return bars(
      neighbors.map(({ word, similarity }) => [word, similarity]),
      { format: (cosine) => cosine.toFixed(2), full: 1, onPick },
    );
  }
  const map = live(async () => {
    const isAsked = (point) => wordsIn(positive).includes(point.word);
    const dots = points.map((point) => ({
      ...point,
      caption: point.word,
      text: point.word,
      group: isAsked(point) ? 1 : 0,
      faded: !isAsked(point),
    }));
    return scatter("A map of the commonest words", dots, [...dots.filter(isAsked), ...dots], (dot) =>
      enter(positive, dot.word),
    );
  }, positive);
  return h(
    "div.columns.uneven",
    card("The commonest words", map),
    card(
      "Nearest words",
      h("div.row.controls", field("Like", positive), field("But unlike", negative)),
      note("For an analogy: like “king woman”, but unlike “man”."),
      live(explore, positive, negative),
      action("Download as word2vec text", () => download(`models/${model.name}/word2vec`, `${model.name}.vec`)),
    ),
  );
}
