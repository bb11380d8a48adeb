// What a model's training measured, its options, and its versions.

import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, bytes, clipped, number, percent, phrase, shown } from "../lib/format.js";
import { action, badge, card, facts, figures, fold, table } from "../lib/widgets.js";

const SHARES = /accuracy|_rate|_share|precision|recall|f1|fixed|broken|explained/;
const HEADLINES = ["perplexity", "accuracy", "bits_per_word", "clusters", "log_likelihood", "documents", "words"];
const MOST_ROWS = 200;

const isRecord = (value) => value?.constructor === Object;
const isTable = (value) => Array.isArray(value) && isRecord(value[0]);

function valueOf(key, value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return clipped(shown(value), 120);
  return SHARES.test(key) ? percent(value) : number(value);
}

/** Each kind has metrics of its own, so they are laid out by their shape. */
function metricsOf(metrics) {
  const entries = Object.entries(metrics);
  const scalars = entries.filter(([, value]) => typeof value !== "object");
  const column = (rows, key) => [
    phrase(key),
    (row) => valueOf(key, row[key]),
    typeof rows[0][key] === "number" ? ".number" : "",
  ];
  const tableOf = (rows) =>
    table(
      Object.keys(rows[0]).map((key) => column(rows, key)),
      rows.slice(0, MOST_ROWS),
    );
  return [
    figures(scalars.map(([key, value]) => [phrase(key), valueOf(key, value)])),
    entries.map(([key, value]) => isRecord(value) && fold(phrase(key), metricsOf(value))),
    entries.map(([key, value]) => isTable(value) && fold(phrase(key), tableOf(value))),
  ];
}

function versionsOf(model, versions, page) {
  async function serve(version) {
    await call("POST", `models/${model.name}/rollback`, { body: { version } });
    page.reload();
  }
  function stateOf({ version }) {
    if (version === model.version) return badge("serving", ".succeeded");
    return action(version < model.version ? "Roll back" : "Serve", () => serve(version), ".small");
  }
  const headline = HEADLINES.find((key) => typeof model.metrics[key] === "number");
  const columns = [
    ["Version", (each) => each.version, ".name"],
    ["Trained", (each) => ago(each.created_at)],
    headline && [phrase(headline), (each) => valueOf(headline, each.metrics[headline]), ".number"],
    ["Took", (each) => `${number(each.training_seconds)} s`, ".number.minor"],
    ["Size", (each) => bytes(each.size_bytes), ".number.minor"],
    ["State", stateOf, ".number"],
  ];
  return table(columns.filter(Boolean), versions);
}

export async function modelDetails(model, page) {
  const { versions } = await get(`models/${model.name}/versions`);
  const options = Object.entries(model.options).map(([key, value]) => [h("code", key), clipped(shown(value), 80)]);
  return [
    card("What training measured", metricsOf(model.metrics)),
    card("Versions", versionsOf(model, versions, page)),
    card("Options", facts(options)),
  ];
}
