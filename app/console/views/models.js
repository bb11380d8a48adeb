// Every model.

import { list } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, bytes } from "../lib/format.js";
import { aboutKind } from "../lib/kinds.js";
import { badge, card, empty, heading, linkTo, table } from "../lib/widgets.js";

const warningOf = (model) => (model.error ? badge("damaged", ".failed") : model.behind && badge("behind its source"));

const COLUMNS = [
  ["Name", (model) => [linkTo("models", model.name), " ", warningOf(model)], ".name"],
  ["For", (model) => aboutKind(model.kind).title],
  ["Kind", (model) => model.kind, ".minor"],
  ["Corpus", (model) => model.corpus ?? "–", ".minor"],
  ["Version", (model) => model.version, ".number.minor"],
  ["Size", (model) => bytes(model.size_bytes), ".number.minor"],
  ["Trained", (model) => ago(model.created_at), ".number.minor"],
];

export async function modelsView() {
  const models = await list("models");
  const start = h("a.button.primary", { href: "#/" }, "Make a model");
  if (!models.length)
    return [heading("Models"), empty("No models yet", "Any file of text will do for a first one.", start)];
  return [heading("Models", "Open one to try it.", start), card(null, table(COLUMNS, models))];
}
