// Every corpus.

import { list } from "../lib/api.js";
import { ago, bytes, number } from "../lib/format.js";
import { card, heading, linkTo, table } from "../lib/widgets.js";
import { newCorpusZone } from "./upload.js";

const COLUMNS = [
  ["Name", (corpus) => linkTo("corpora", corpus.name), ".name"],
  ["Documents", (corpus) => number(corpus.documents), ".number"],
  ["Size", (corpus) => bytes(corpus.size_bytes), ".number.minor"],
  ["Changed", (corpus) => ago(corpus.updated_at), ".number.minor"],
];

export async function corporaView(page) {
  const corpora = await list("corpora");
  return [
    heading("Corpora", "The text that models learn from."),
    newCorpusZone(page, corpora.length ? ".slim" : ""),
    corpora.length > 0 && card(null, table(COLUMNS, corpora)),
  ];
}
