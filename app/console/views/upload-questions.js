// Turns the refusal of a file into a question, if saying more about the file could mend it.

import { ask } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { phrase } from "../lib/format.js";
import { described, field, select } from "../lib/widgets.js";

// A refusal names its remedy in backticks, as in `header_row=0`, and lists sheets as in 'Sales' (1,200 rows).
const NAMED_HINT = /`\??(sheet|header_row|quotes|delimiter|encoding|format|[a-z]+_field)(?:=(\w*))?`/g;
const LISTED_SHEET = /(?<=[:,] )(['"])(.+?)\1 \([\d,]+ rows?\)/g;

function controlFor(hint, suggestions, message) {
  const sheets = [...message.matchAll(LISTED_SHEET)].map(([listed, , name]) => [name, listed]);
  if (hint === "sheet" && sheets.length) return select(sheets);
  if (hint !== "header_row" || suggestions.length < 2) return h("input", { value: suggestions[0] });
  return select(suggestions.map((row) => [row, row === "0" ? "None: that row is data" : "That row names the columns"]));
}

/** The question for an error, as its `title`, its `text` and a control for each hint; or null if there is none. */
export function questionFor({ code, message, columns }, file) {
  if (code === "unclear_column") {
    const text = `More than one column of ${file.name} could be the text.`;
    const column = select([...columns, ["", "None: it is a table of numbers"]]);
    return { title: "Which column holds the text?", text, controls: [["text_field", column]] };
  }
  const named = Map.groupBy(message.matchAll(NAMED_HINT), ([, hint]) => hint);
  if (code !== "invalid_input" || !named.size) return null;
  const controls = [...named].map(([hint, matches]) => [
    hint,
    controlFor(
      hint,
      matches.map((match) => match[2]),
      message,
    ),
  ]);
  return { title: `How should ${file.name} be read?`, text: described(message), controls };
}

/** The hints that the reader gives, or null if they cancel. An empty column name is an answer: no such column. */
export async function answerTo({ title, text, controls }) {
  const fields = controls.map(([hint, control]) => field(phrase(hint.replace("_field", " column")), control));
  if (!(await ask(title, [h("p", text), fields], "Continue"))) return null;
  const given = controls.filter(([hint, control]) => control.value || hint.endsWith("_field"));
  return Object.fromEntries(given.map(([hint, control]) => [hint, control.value]));
}
