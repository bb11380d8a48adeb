// The bar that shows what the console just did, as a command.

import { fill, h } from "./dom.js";
import { storedKey } from "./key.js";

const KEPT_COMMANDS = 8;
const commands = new Map(); // the latest for each route, oldest first
const latest = h("code", "Whatever you do here appears as a curl command.");
const history = h("ul");

const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function commandFor(method, url, body, saveAs) {
  const words = ["curl"];
  if (method !== (body ? "POST" : "GET")) words.push("-X", method);
  words.push(quoted(url.href));
  if (storedKey()) words.push('-H "Authorization: Bearer $WORDPRIOR_API_KEY"');
  if (body instanceof File) words.push("--data-binary", quoted(`@./${body.name}`));
  else if (body) words.push("-d", quoted(JSON.stringify(body)));
  if (saveAs) words.push("-o", quoted(saveAs));
  return words.join(" ");
}

function copyButton(code) {
  const button = h("button.small", { onclick: copy, onblur: () => fill(button, "Copy") }, "Copy");
  async function copy() {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      fill(button, "Copied");
    } catch {
      fill(button, "Selected"); // only pages on HTTPS or loopback have a clipboard
    }
  }
  return button;
}

export function showCurl(method, url, body, saveAs) {
  const route = `${method} ${url.pathname}`;
  const code = h("code", commandFor(method, url, body, saveAs));
  commands.delete(route);
  commands.set(route, h("li", code, copyButton(code)));
  if (commands.size > KEPT_COMMANDS) commands.delete(commands.keys().next().value);
  fill(latest, code.textContent);
  fill(history, [...commands.values()].reverse());
}

export function curlDock() {
  const summary = h("summary", { title: "Recent commands" }, latest);
  return h("footer.dock", h("details", summary, history), copyButton(latest));
}
