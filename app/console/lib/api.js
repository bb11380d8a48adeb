// The public API. Paths are relative to /v1.

import { showCurl } from "./curl.js";
import { h } from "./dom.js";
import { replaceKey, storedKey } from "./key.js";

const UNREACHABLE = "The service does not answer. Check that it is running, then try again.";

function urlOf(path, query = {}) {
  const url = new URL(`v1/${path}`, location.href);
  url.search = new URLSearchParams(query);
  return url;
}

// XMLHttpRequest, because fetch cannot say how far an upload has come.
function exchange(method, url, key, { body, signal, onProgress, saveAs }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open(method, url);
    request.responseType = saveAs ? "blob" : "json";
    if (key) request.setRequestHeader("authorization", `Bearer ${key}`);
    // Browsers guess a file's type from its name, and less well than the service does.
    if (body) request.setRequestHeader("content-type", `application/${body instanceof File ? "octet-stream" : "json"}`);
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    request.onload = () => resolve(request);
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.onabort = () => reject(signal?.reason ?? new Error(UNREACHABLE));
    request.onloadend = () => signal?.removeEventListener("abort", abort);
    signal?.addEventListener("abort", abort);
    request.send(body instanceof File ? body : JSON.stringify(body));
  });
}

/** The reply. A refusal is thrown as an Error that has the API's `code`, and any `columns`. */
export async function call(method, path, options = {}) {
  const url = urlOf(path, options.query);
  const key = storedKey();
  if (!options.quiet && !options.signal?.aborted) showCurl(method, url, options.body, options.saveAs);
  const { status, response } = await exchange(method, url, key, options);
  if (status < 400) return response;
  const { error } = (response instanceof Blob ? JSON.parse(await response.text()) : response) ?? {};
  if (["invalid_key", "forbidden"].includes(error?.code) && (await replaceKey(key))) return call(method, path, options);
  throw Object.assign(new Error(`The service answered with status ${status}.`), error);
}

/** Reads what a page needs, without taking the place of the reader's last action in the curl bar. */
export const get = (path, query, signal) => call("GET", path, { query, signal, quiet: true });
export const list = async (collection) => (await get(collection))[collection];

export const run = (model, verb, body, signal) => call("POST", `models/${model.name}/${verb}`, { body, signal });
export const inspect = (model, view, query, signal) => call("GET", `models/${model.name}/${view}`, { query, signal });

export async function download(path, saveAs) {
  let href = urlOf(path).href;
  if (storedKey()) {
    // A link cannot carry the key, so the file passes through the page.
    href = URL.createObjectURL(await call("GET", path, { saveAs }));
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } else {
    showCurl("GET", urlOf(path), undefined, saveAs);
  }
  h("a", { href, download: saveAs }).click();
}

export const isUnfinished = (job) => ["queued", "running"].includes(job.status);

export const watch = (job) => (location.hash = `#/jobs/${job.id}/watch`);
export const train = async (name, options) => watch(await call("PUT", `models/${name}`, { body: options }));
