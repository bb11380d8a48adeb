// The service's key, which is kept until the tab closes.

import { ask } from "./dialogs.js";
import { h } from "./dom.js";

const STORED_AS = "wordprior-key";
let asking;

export const storedKey = () => sessionStorage.getItem(STORED_AS);

async function prompt() {
  const input = h("input", { type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" });
  const body = [
    h("p", "Enter the value of ", h("code", "WORDPRIOR_API_KEY"), ". It is kept until you close this tab."),
    storedKey() && h("p.problem", { role: "alert" }, "That key was refused. A query key does not open the console."),
    h("label.field", "Key", input),
  ];
  const answered = await ask("This service needs a key", body, "Continue");
  if (answered) sessionStorage.setItem(STORED_AS, input.value.trim());
  return answered;
}

/** Whether there is now another key to try. Requests that are refused together share one question. */
export async function replaceKey(refused) {
  if (storedKey() !== refused) return true;
  return (asking ??= prompt().finally(() => (asking = null)));
}
