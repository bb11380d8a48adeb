// Questions and messages that stop the page.

import { h } from "./dom.js";

/** Resolves to whether the reader agreed. Without an `agreement` there is only a button to close it. */
export function ask(title, body, agreement, style = ".primary") {
  const dismiss = h("button", { type: "button", onclick: () => dialog.close() }, agreement ? "Cancel" : "Close");
  const buttons = h("div.row.end", dismiss, agreement && h(`button${style}`, { value: "agreed" }, agreement));
  const form = h("form.stack", { method: "dialog" }, h("h2", title), body, buttons);
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "agreed");
    });
  });
}

export const askToDelete = (name, consequence) =>
  ask(`Delete ${name}?`, h("p", consequence, " This cannot be undone."), "Delete", ".danger");

export const reportFailure = (error) => ask("That did not work", h("p", { role: "alert" }, error.message));
