// Takes a file from the reader to a corpus.

import { call, watch } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { problem } from "../lib/live.js";
import { corpusNames, modelNames, unusedName } from "../lib/names.js";
import { answerTo, questionFor } from "./upload-questions.js";

const FORMATS = "Text, CSV, Excel, JSON, Parquet or CoNLL, alone or in an archive";
const MODEL_FILES = { file: /\.wordprior$/i, arpa: /\.arpa(\.\w+)?$/i };
const arriving = new Set(); // the names of corpora that are still being sent
const sources = new Map(); // by corpus, the file that it was made from in this tab

/** The file and hints from which a corpus can be read anew, unless it has changed since. */
export function sourceOf(corpus) {
  const source = sources.get(corpus.name);
  return source?.updatedAt === Date.parse(corpus.updated_at) ? source : null;
}

/** Uploads a file, asking about whatever is unclear in it. Resolves to null if the reader will not say. */
export async function upload(method, name, file, hints = {}, options = {}) {
  try {
    const query = { filename: file.name, ...hints };
    const corpus = await call(method, `corpora/${name}`, { body: file, query, ...options });
    if (method === "PUT") sources.set(name, { file, hints, updatedAt: Date.parse(corpus.updated_at) });
    return corpus;
  } catch (error) {
    const question = questionFor(error, file);
    if (!question) throw error;
    const answer = await answerTo(question);
    return answer && upload(method, name, file, { ...hints, ...answer }, options);
  }
}

/** A place to drop or choose a file. `send(file, options)` uploads it, with options that report progress. */
export function dropZone(prompt, send, style = "") {
  const status = h("div", { role: "status" });
  const input = h("input.unseen", { type: "file", onchange: () => take([...input.files]) });
  const invitation = [h("strong", prompt), h("span.button.primary", "Choose a file"), h("small", FORMATS)];
  const zone = Object.assign(h(`label.drop${style}`, input, invitation), { take });

  async function take([file, ...others]) {
    input.value = "";
    if (!file) return;
    if (others.length) return fill(status, problem({ message: "Drop one file at a time, or zip them into one." }));
    const sending = new AbortController();
    const stage = h("span", `Sending ${file.name} (${bytes(file.size)})…`);
    const progress = h("progress", { value: 0, "aria-label": "Upload" });
    const cancel = h("button", { onclick: () => sending.abort() }, "Cancel");
    function onProgress(share) {
      progress.value = share;
      if (share < 1) return;
      progress.removeAttribute("value");
      fill(stage, `Reading ${file.name}…`);
      cancel.remove();
    }
    zone.hidden = true;
    fill(status, h(`div.drop${style}`, stage, progress, cancel));
    try {
      await send(file, { onProgress, signal: sending.signal });
      fill(status);
    } catch (error) {
      fill(status, !sending.signal.aborted && problem(error));
    }
    zone.hidden = false;
  }
  return h("div.upload", zone, status);
}

/** A drop zone that makes a corpus, or imports a model, under a name that no other has. It then opens the result. */
export function newCorpusZone(page, style) {
  async function send(file, options) {
    const stem = file.name.replace(/(\.\w{1,9}){1,2}$/, "");
    const [route] = Object.entries(MODEL_FILES).find(([, ending]) => ending.test(file.name)) ?? [];
    if (route) {
      const job = await call("PUT", `models/${unusedName(stem, await modelNames())}/${route}`, {
        body: file,
        ...options,
      });
      if (!page.signal.aborted) watch(job);
      return;
    }
    const name = unusedName(stem, [...arriving, ...(await corpusNames())]);
    arriving.add(name);
    const corpus = await upload("PUT", name, file, {}, options).finally(() => arriving.delete(name));
    if (corpus && !page.signal.aborted) location.hash = `#/corpora/${name}`;
  }
  return dropZone("Drop a file of text here", send, style);
}
