// Choosing what to make from a corpus.

import { train } from "../lib/api.js";
import { ask } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { shown } from "../lib/format.js";
import { aboutKind, isLanguageModel } from "../lib/kinds.js";
import { modelNames, NAME_PATTERN, unusedName } from "../lib/names.js";
import { card, field, fold, guarded } from "../lib/widgets.js";
import { optionsForm } from "./options.js";

const LACKS = {
  text: "Needs a column of text.",
  label: "Needs text, and a column of labels.",
  tags: "Needs tagged sentences, as in a CoNLL file.",
};

/** Which kinds suit the corpus, and the options that each needs for it. */
function suitability(corpus, models, corpora) {
  const { detected, preview } = corpus;
  const keys = new Set([...Object.keys(detected.roles ?? {}), ...preview.flatMap(Object.keys)]);
  const labels = [...keys].filter((key) => !["id", "text", "title", "tokens", "tags"].includes(key));
  // Labels are short, and repeat.
  const bulkOf = (key) => [...new Set(preview.map((row) => shown(row[key])))].join(" ").length;
  const text = !detected.roles || "text" in detected.roles || keys.has("tokens");
  const has = { text, label: text && labels.length > 0, tags: keys.has("tokens") && keys.has("tags") };
  const others = corpora.map(({ name }) => name).filter((name) => name !== corpus.name);
  const languageModels = models.filter(isLanguageModel).map(({ name }) => name);
  return {
    choices: { label_field: labels, validation: others, errors: others, model: languageModels },
    presets: {
      classifier: { label_field: keys.has("label") ? "label" : labels.toSorted((a, b) => bulkOf(a) - bulkOf(b))[0] },
      index: { language: "english" },
      clusters: text ? {} : { of: "points" },
      hmm: has.tags ? {} : { states: 3 },
      scores: { model: languageModels[0] },
    },
    likeliest: has.tags ? "crf-tagger" : text ? "ngram" : "clusters",
    obstacle({ name, needs }) {
      if (needs && !has[needs]) return LACKS[needs];
      return name === "scores" && !languageModels.length ? "Needs a language model to score with." : null;
    },
  };
}

export function makeCard(corpus, kinds, models, corpora) {
  const { choices, presets, likeliest, obstacle } = suitability(corpus, models, corpora);
  const goals = kinds.map((kind) => ({ ...kind, ...aboutKind(kind.name) })).sort((a, b) => a.rank - b.rank);
  const rule = "Letters, digits, dots, dashes and underscores";
  const name = h("input", { required: true, pattern: NAME_PATTERN, title: rule, spellcheck: "false" });
  const settings = h("div.stack");
  let readOptions;

  function choose(goal) {
    const form = optionsForm(goal.options, choices, presets[goal.name] ?? {});
    readOptions = () => ({ kind: goal.name, corpus: corpus.name, ...form.read() });
    // The attribute is only a default, so a name that the reader has typed stays.
    name.defaultValue = unusedName(
      `${corpus.name}-${goal.suffix}`,
      models.map((model) => model.name),
    );
    fill(settings, form.needed, fold("Options", form.optional));
  }
  function choice(goal) {
    const attributes = { value: goal.name, checked: goal.name === likeliest, disabled: Boolean(obstacle(goal)) };
    const radio = h("input", { type: "radio", name: "kind", ...attributes, onchange: () => choose(goal) });
    return h("label.choice", radio, h("strong", goal.title), h("small", obstacle(goal) ?? goal.summary));
  }
  async function submit() {
    const warning = h("p", "Training will make a new version of it, which is then served in place of the present one.");
    const isTaken = (await modelNames()).includes(name.value);
    if (isTaken && !(await ask(`There is already a model named ${name.value}`, warning, "Replace it", ".danger")))
      return;
    await train(name.value, readOptions());
  }

  choose(goals.find((goal) => goal.name === likeliest));
  const isUsual = (goal) => !goal.special && !obstacle(goal);
  const list = (some) => h("div.choices", some.map(choice));
  const form = h(
    "form.stack",
    { onsubmit: guarded(submit) },
    list(goals.filter(isUsual)),
    fold("More kinds", list(goals.filter((goal) => !isUsual(goal)))),
    settings,
    h("div.row.controls", field("Model name", name), h("button.primary", "Train")),
  );
  return card("What do you want to make?", form);
}
