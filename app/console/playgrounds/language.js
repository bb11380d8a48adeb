// Language models: suggestions, the reason for the first, and surprisal, for one model or two side by side.

import { get, list, run } from "../lib/api.js";
import { fill, h, marked } from "../lib/dom.js";
import { clipped, number } from "../lib/format.js";
import { isLanguageModel } from "../lib/kinds.js";
import { live, problem } from "../lib/live.js";
import { action, bars, card, columns, enter, facts, note, select, textBox } from "../lib/widgets.js";

const SUGGESTIONS = 6;
const REASONS = 5;
const UNSPACED_SCRIPT = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Thai}\p{scx=Lao}\p{scx=Khmer}]/u;
const MOST_SURPRISING_BITS = 16;

async function reasonsOfNgram(model, context, word, signal) {
  const query = { context: context.slice(-300).toWellFormed(), word };
  const { restaurants } = await get(`models/${model.name}/restaurants`, query, signal);
  const step = ({ context, dishes }) => [
    context.join(" ").replace("<s>", "(start)") || "(no context)",
    dishes[0]?.probability ?? 0,
  ];
  return [bars(restaurants.map(step)), note("Its probability, as more of the words before it are taken into account.")];
}

async function reasonsOfFeatures(model, context, word, signal) {
  const { predictions } = await run(model, "explain", { context, words: [word] }, signal);
  const [{ components, features }] = predictions;
  if (components.length) {
    const shares = components
      .map((each) => [each.component, each.weight * each.probability])
      .sort((a, b) => b[1] - a[1]);
    return [bars(shares.slice(0, REASONS)), note("What the main components each add to its probability.")];
  }
  const strongest = features
    .slice(1)
    .sort((a, b) => Math.abs(b.logprob) - Math.abs(a.logprob))
    .slice(0, REASONS);
  const effects = strongest.map((each) => [each.feature, each.logprob]);
  return [
    bars(effects, { format: (effect) => `×${number(Math.exp(effect))}` }),
    note("How the strongest features scale its usual probability."),
  ];
}

/** A mark takes the place of the space before it. A space follows, so that the next suggestion is a new word. */
function joined(before, word) {
  if (UNSPACED_SCRIPT.test(word)) return before + word;
  return `${/^[.,;:!?)]/.test(word) ? before.replace(/ $/, "") : before}${word} `;
}

function suggestions(model, text) {
  const reasons = model.kind === "ngram" ? reasonsOfNgram : reasonsOfFeatures;
  return live(async (signal) => {
    const context = text.value;
    const { prefix, completions } = await run(model, "complete", { context, top_k: SUGGESTIONS, max_words: 1 }, signal);
    const unknown = `It knows no word that starts “${clipped(prefix, 40)}”. Add a space to go on.`;
    if (!completions.length) return card("What comes next", note(unknown));
    const before = context.slice(0, context.length - prefix.length);
    function onPick(index) {
      if (text.value === context) enter(text, joined(before, completions[index].text));
      text.focus();
    }
    const words = completions.map((each) => [each.text.trim() || "(end of sentence)", each.probability]);
    const next = card("What comes next", bars(words, { onPick }));
    // Reasons are given token by token, and to a model of characters a word is many.
    model.options ??= (await get(`models/${model.name}`, {}, signal)).options;
    if (model.options.tokenizer === "characters") return next;
    const why = await reasons(model, before, completions[0].text.trim() || "</s>", signal).catch(problem);
    return columns(next, card(`Why “${words[0][0]}”?`, why));
  }, text);
}

function surprisal(model, text) {
  function shade(word, token) {
    const title = `${token.unknown ? "Unknown word: " : ""}${number(token.surprisal)} bits`;
    const share = Math.min(1, (token.surprisal ?? Infinity) / MOST_SURPRISING_BITS);
    return h(`span.surprise${token.unknown ? ".unknown" : ""}`, { "--share": share, title }, word);
  }
  return live(async (signal) => {
    const written = text.value;
    if (!written.trim()) return note("Each word that you type is shaded by how much it surprises the model.");
    const [score] = (await run(model, "score", { texts: [written], details: true }, signal)).results;
    return [
      h("p.prose", { dir: "auto" }, marked(written, score.details, shade)),
      h("div.legend", "Expected", h("i.ramp"), "Surprising", h("span.unknown", "Unknown word")),
      facts([
        ["Perplexity", number(score.perplexity)],
        ["Bits per byte", number(score.bits_per_byte)],
        ["Tokens", score.tokens],
      ]),
    ];
  }, text);
}

/** The first part of a text, so that there is something left to suggest. */
function openingOf(sample) {
  const pieces = sample.includes(" ") ? sample.match(/\S+ ?/g) : [...sample];
  return pieces.slice(0, Math.min(12, Math.ceil(0.6 * pieces.length))).join("");
}

export async function languagePlayground(model, sample) {
  const others = (await list("models")).filter((other) => isLanguageModel(other) && other.name !== model.name);
  const text = textBox(openingOf(sample));
  const rival = select([["", "Compare with…"], ...others.map((other) => other.name)], "", {
    "aria-label": "Compare with",
    onchange: layOut,
  });
  const panels = h("div.sides");

  function layOut() {
    const other = others.find((each) => each.name === rival.value);
    const side = (each) =>
      h(
        "section.side",
        other && h("h2", each.name),
        suggestions(each, text),
        card("What surprises it", surprisal(each, text)),
      );
    fill(panels, side(model), other && side(other));
  }
  async function writeOn() {
    const context = text.value;
    const written = await run(model, "generate", { context, max_tokens: 25, max_sentences: 1, temperature: 0.8 });
    if (text.value === context) enter(text, context + written.text);
  }
  text.placeholder = "Start typing…";
  layOut();
  return [text, h("div.row", action("Let it write on", writeOn), others.length > 0 && rival), panels];
}
