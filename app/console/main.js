// Shows the view that the address names.

import { curlDock } from "./lib/curl.js";
import { fill, h } from "./lib/dom.js";
import { action, empty } from "./lib/widgets.js";
import { corporaView } from "./views/corpora.js";
import { corpusView } from "./views/corpus.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { modelView } from "./views/model.js";
import { modelsView } from "./views/models.js";
import { processesView } from "./views/processes.js";
import { startView } from "./views/start.js";

// A section has a view of its own and one for each of its items. A view is given the page's `signal`, which aborts
// when the reader leaves, and a function to `reload` it.
const SECTIONS = new Map([
  ["", [startView]],
  ["models", [modelsView, modelView]],
  ["corpora", [corporaView, corpusView]],
  ["jobs", [jobsView, jobView]],
  ["processes", [processesView]],
]);

const main = document.querySelector("main");
let visit;

async function contentOf(section, name, tab, signal) {
  const view = SECTIONS.get(section)?.[name ? 1 : 0];
  const home = h("a.button", { href: "#/" }, "Go to the start");
  if (!view) return empty("There is no such page", "The address may be mistyped.", home);
  try {
    return await view({ name, tab, signal, reload: () => signal.aborted || show() });
  } catch (error) {
    return empty("This page cannot be shown", error.message, action("Try again", show, ".primary"), home);
  }
}

async function show() {
  const isFirst = !visit;
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const [section = "", name, tab] = location.hash.split("/").slice(1);
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  }
  main.ariaBusy = "true";
  const content = await contentOf(section, name, tab, signal);
  if (signal.aborted) return;
  fill(main, content);
  main.ariaBusy = null;
  document.title = section ? `${main.querySelector("h1, h2").textContent} · wordprior` : "wordprior";
  scrollTo(0, 0);
  if (!isFirst) main.focus({ preventScroll: true });
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = dataset.theme = isDark ? "light" : "dark";
}

document.documentElement.dataset.theme = localStorage.theme ?? "";
document.querySelector("#theme").addEventListener("click", switchTheme);
document.body.append(curlDock());
addEventListener("hashchange", show);
// A file may be dropped anywhere on the page. The browser would otherwise open it in place of the console.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const zone = !document.querySelector("dialog") && document.querySelector("label.drop:not([hidden])");
    event.dataTransfer.dropEffect = zone ? "copy" : "none";
    if (!zone) return;
    zone.classList.toggle("over", type === "dragover");
    if (type === "drop") zone.take([...event.dataTransfer.files]);
  });
}
show();
