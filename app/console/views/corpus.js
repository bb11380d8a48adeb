// One corpus: how its file was read, its documents, and what can be made from it.

import { call, get, list } from "../lib/api.js";
import { ask, askToDelete } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { ago, bytes, clipped, counted, number, phrase, shown } from "../lib/format.js";
import { live } from "../lib/live.js";
import { action, card, facts, field, guarded, heading, linkTo, note, select, table } from "../lib/widgets.js";
import { makeCard } from "./make.js";
import { dropZone, sourceOf, upload } from "./upload.js";

const PAGE_SIZE = 5;
const MOST_COLUMNS = 8;
const DELIMITERS = { ",": "commas", ";": "semicolons", "\t": "tabs" };

function findings(detected) {
  const skipped = [
    detected.skipped_title_rows && counted(detected.skipped_title_rows, "title row"),
    detected.skipped_total_row && "a row of totals",
    detected.skipped_keys?.length && `the keys ${detected.skipped_keys.join(", ")}`,
    detected.skipped_file_count &&
      `${counted(detected.skipped_file_count, "file")} (${clipped(detected.skipped_files.join(", "), 120)})`,
  ];
  return facts([
    ["Format", detected.format],
    ["Packed as", detected.compression],
    ["Files", detected.file_count && number(detected.file_count)],
    ["Encoding", detected.encoding],
    ["Separated by", DELIMITERS[detected.delimiter] ?? detected.delimiter],
    ["Header row", detected.header === false && "none"],
    [
      "A document is",
      detected.whole_files ? "a file" : "unwrapped" in detected && (detected.unwrapped ? "a paragraph" : "a line"),
    ],
    ["Sheets read", detected.sheets_read?.join(", ")],
    ["Sheets not read", detected.skipped_sheets?.join(", ")],
    ["Skipped", skipped.filter(Boolean).join("; ")],
    ...Object.entries(detected.roles ?? {}).map(([role, column]) => [`${phrase(role)} column`, column]),
  ]);
}

/** While the file is still at hand, the reader can overrule what was detected. */
function secondReading(corpus, page) {
  const source = sourceOf(corpus);
  const { sheets = [], sheets_read = [], columns = [], roles } = corpus.detected;
  const sheet = sheets_read.length === 1 ? sheets_read[0] : "";
  const sheetChoice = sheets.length > 1 && select(sheet ? sheets : [["", "All that are alike"], ...sheets], sheet);
  const textChoice = roles && columns.length > 1 && select([...columns, ["", "None"]], roles.text ?? "");
  if (!source || !(sheetChoice || textChoice)) return null;
  async function reread() {
    if (!sourceOf(await get(`corpora/${corpus.name}`))) throw new Error("The corpus has changed. Drop the file again.");
    const otherSheet = sheetChoice && sheetChoice.value !== sheet;
    const text = textChoice && { text_field: textChoice.value };
    const hints = otherSheet ? { sheet: sheetChoice.value } : { ...source.hints, ...text };
    if (await upload("PUT", corpus.name, source.file, hints)) page.reload();
  }
  const choices = [sheetChoice && field("Sheet", sheetChoice), textChoice && field("Text column", textChoice)];
  return h("form.row.controls", { onsubmit: guarded(reread) }, choices, h("button", "Read it again"));
}

function documents(corpus) {
  let offset = 0;
  function turn(label, step, isPossible) {
    const onclick = () => {
      offset = Math.max(0, offset + step);
      node.refresh();
    };
    return h("button.small", { onclick, disabled: !isPossible, "data-key": label }, label);
  }
  const node = live(async (signal) => {
    const { documents, total } = await get(`corpora/${corpus.name}/documents`, { offset, limit: PAGE_SIZE }, signal);
    if (!documents.length) return note("There are no documents. Add a file below.");
    const filled = documents.flatMap((row) => ["text", ...Object.keys(row)].filter((name) => shown(row[name])));
    const column = (name) => [
      name,
      (row) => h("bdi", clipped(shown(row[name]), 100)),
      name === "text" ? ".text" : ".cell",
    ];
    const place = note(`${number(offset + 1)}–${number(offset + documents.length)} of ${number(total)}`);
    const pages = [turn("Previous", -PAGE_SIZE, offset > 0), turn("Next", PAGE_SIZE, offset + PAGE_SIZE < total)];
    return [table([...new Set(filled)].slice(0, MOST_COLUMNS).map(column), documents), h("div.row.end", place, pages)];
  });
  return node;
}

export async function corpusView(page) {
  const [corpus, kinds, models, corpora] = await Promise.all([
    get(`corpora/${page.name}`),
    list("kinds"),
    list("models"),
    list("corpora"),
  ]);
  const made = models.filter((model) => model.corpus === corpus.name);

  async function remove() {
    const indexes = made.filter((model) => model.kind === "index").map((model) => model.name);
    const named = indexes.length ? ` (${indexes.join(", ")})` : "";
    const consequence = `Its documents go, and so do its search indexes${named}, which hold a copy. Other models stay.`;
    if (!(await askToDelete(corpus.name, consequence))) return;
    await call("DELETE", `corpora/${corpus.name}`);
    location.hash = "#/corpora";
  }
  async function add(file, options) {
    const effect = "A document whose id is already here replaces the old one. Models made from the corpus retrain.";
    if (!(await ask(`Add ${file.name} to ${corpus.name}?`, h("p", effect), "Add"))) return;
    if (await upload("POST", corpus.name, file, {}, options)) page.reload();
  }

  const size = `${counted(corpus.documents, "document")} · ${bytes(corpus.size_bytes)} · changed ${ago(corpus.updated_at)}`;
  return [
    heading(corpus.name, size, action("Delete", remove, ".risky")),
    h(
      "div.columns.uneven",
      card("What was found", findings(corpus.detected), secondReading(corpus, page), documents(corpus)),
      makeCard(corpus, kinds, models, corpora),
    ),
    made.length > 0 &&
      card(
        "Models made from it",
        h(
          "div.row.links",
          made.map((model) => linkTo("models", model.name)),
        ),
      ),
    dropZone("Add more documents", add, ".slim"),
  ];
}
