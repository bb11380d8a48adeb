// One model: its playground, or its metrics and versions.

import { call, download, get, train } from "../lib/api.js";
import { askToDelete } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { firstWords } from "../lib/format.js";
import { aboutKind } from "../lib/kinds.js";
import { problem } from "../lib/live.js";
import { corpusNames } from "../lib/names.js";
import { action, heading, linkTo } from "../lib/widgets.js";
import { classifierPlayground } from "../playgrounds/classifier.js";
import { clustersPlayground } from "../playgrounds/clusters.js";
import { entropyPlayground } from "../playgrounds/entropy.js";
import { hmmPlayground } from "../playgrounds/hmm.js";
import { languagePlayground } from "../playgrounds/language.js";
import { scoresPlayground } from "../playgrounds/scores.js";
import { searchPlayground } from "../playgrounds/search.js";
import { spellerPlayground } from "../playgrounds/speller.js";
import { taggerPlayground } from "../playgrounds/tagger.js";
import { vectorsPlayground } from "../playgrounds/vectors.js";
import { modelDetails } from "./model-details.js";

const PLAYGROUNDS = {
  ngram: languagePlayground,
  maxent: languagePlayground,
  mixture: languagePlayground,
  index: searchPlayground,
  hmm: hmmPlayground,
  "hmm-tagger": taggerPlayground,
  "crf-tagger": taggerPlayground,
  speller: spellerPlayground,
  classifier: classifierPlayground,
  clusters: clustersPlayground,
  vectors: vectorsPlayground,
  entropy: entropyPlayground,
  scores: scoresPlayground,
};

/** Some of the model's own text, so that its playground opens with an answer, in any language. */
async function sampleOf(corpus) {
  const texts = (await get(`corpora/${corpus}`)).preview.map((document) => document.text);
  return firstWords(texts.find((text) => text.length >= 60) ?? texts[0] ?? "", 24);
}

async function contentOf(model, hasCorpus, page) {
  const playground = PLAYGROUNDS[model.kind];
  if (page.tab === "details" || !playground) return modelDetails(model, page);
  if (model.error) throw new Error(model.error);
  return playground(model, hasCorpus ? await sampleOf(model.corpus) : "");
}

export async function modelView(page) {
  const [model, corpora] = await Promise.all([get(`models/${page.name}`), corpusNames()]);
  const { name, corpus } = model;
  const hasCorpus = corpora.includes(corpus);

  async function remove() {
    if (!(await askToDelete(name, "Every version goes, and its jobs are cancelled. Its corpus stays."))) return;
    await call("DELETE", `models/${name}`);
    location.hash = "#/models";
  }
  const tab = (label, path, isCurrent) =>
    h("a", { href: `#/models/${name}${path}`, "aria-current": isCurrent && "page" }, label);

  const origin = hasCorpus && [" · from ", linkTo("corpora", corpus)];
  return [
    heading(
      name,
      [`${aboutKind(model.kind).title} · ${model.kind} · version ${model.version}`, origin],
      hasCorpus && action("Train again", () => train(name, model.options)),
      action("Export", () => download(`models/${name}/file`, `${name}.wordprior`)),
      action("Delete", remove, ".risky"),
    ),
    h(
      "nav.tabs",
      { "aria-label": "Model" },
      tab("Playground", "", page.tab !== "details"),
      tab("Metrics and versions", "/details", page.tab === "details"),
    ),
    await contentOf(model, hasCorpus, page).catch(problem),
  ];
}
