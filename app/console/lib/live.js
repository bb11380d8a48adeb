// Parts of a page that redraw themselves.

import { fill, h } from "./dom.js";

const TYPING_PAUSE = 60;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const problem = (error) => h("p.problem", { role: "alert" }, error.message);

/** Like `fill`, but the keyboard's focus passes to the new element that has the same `data-key`. */
function redraw(node, content) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(node, content);
  if (key) [...node.querySelectorAll("[data-key]")].find((element) => element.dataset.key === key)?.focus();
}

/**
 * An element that shows what `render(signal)` resolves to, and does so again on `refresh()` and whenever one of the
 * `inputs` changes. Each drawing aborts the one before, so a late reply never replaces a newer one.
 */
export function live(render, ...inputs) {
  const node = h("div.live");
  let drawing;
  node.refresh = async () => {
    drawing?.abort();
    const { signal } = (drawing = new AbortController());
    node.ariaBusy = "true";
    await pause(TYPING_PAUSE);
    const content = signal.aborted || (await render(signal).catch(problem));
    if (signal.aborted) return;
    redraw(node, content);
    node.ariaBusy = null;
  };
  for (const input of inputs) input.addEventListener("input", node.refresh);
  node.refresh();
  return node;
}

/** An element that shows `draw(await load())`, and follows changes until the signal aborts. */
export async function polled(load, draw, signal, milliseconds = 1500) {
  let shown = await load();
  const node = h("div.stack", draw(shown));
  async function follow() {
    if (signal.aborted) return;
    try {
      const state = await load();
      // A button that is replaced while it is held down would lose its click.
      if (!signal.aborted && !node.matches(":active") && JSON.stringify(state) !== JSON.stringify(shown)) {
        shown = state;
        redraw(node, draw(state));
      }
    } catch (error) {
      redraw(node, problem(error));
      shown = null;
      if (error.code === "invalid_key") return; // the reader has declined to give one
    }
    setTimeout(follow, milliseconds);
  }
  setTimeout(follow, milliseconds);
  return node;
}
