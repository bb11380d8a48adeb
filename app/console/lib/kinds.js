// Each kind of model in plain words. `suffix` ends a new model's name, and `needs` is the column it learns from.

const KINDS = {
  ngram: { title: "Autocomplete and scoring", suffix: "words", needs: "text" },
  index: { title: "Search", suffix: "search", needs: "text" },
  classifier: { title: "Document labelling", suffix: "labels", needs: "label" },
  "crf-tagger": { title: "Word tagging", suffix: "tagger", needs: "tags" },
  speller: { title: "Spelling correction", suffix: "speller", needs: "text" },
  clusters: { title: "Grouping", suffix: "clusters" },
  mixture: { title: "Most accurate autocomplete", suffix: "mixture", needs: "text", special: true },
  maxent: { title: "Autocomplete with topics", suffix: "maxent", needs: "text", special: true },
  vectors: { title: "Similar words", suffix: "vectors", needs: "text", special: true },
  "hmm-tagger": { title: "Quick word tagging", suffix: "hmm-tagger", needs: "tags", special: true },
  hmm: { title: "Hidden states", suffix: "hmm", needs: "text", special: true },
  entropy: { title: "Entropy", suffix: "entropy", needs: "text", special: true },
  scores: { title: "A score for each document", suffix: "scores", needs: "text", special: true },
};

export function aboutKind(name) {
  const rank = Object.keys(KINDS).indexOf(name);
  return rank < 0 ? { title: name, suffix: name, special: true, rank: Infinity } : { ...KINDS[name], rank };
}

export const isLanguageModel = (model) => model.verbs.includes("complete");
