// A corpus as a language model scored it.

import { download } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { action, card, figures, linkTo, note } from "../lib/widgets.js";

export function scoresPlayground({ name, metrics, options }) {
  return card(
    "The whole corpus",
    figures([
      ["Documents", number(metrics.documents)],
      ["Perplexity", number(metrics.perplexity)],
      ["Bits per byte", number(metrics.bits_per_byte)],
    ]),
    options.model &&
      note("Scored by ", linkTo("models", options.model), ". Lower is more like the text that it learnt from."),
    h(
      "div.row",
      action("Download each document’s scores", () => download(`models/${name}/scores`, `${name}.jsonl`), ".primary"),
    ),
  );
}
