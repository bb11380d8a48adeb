// One job. If it succeeds while it is being watched, its model opens.

import { get, isUnfinished } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { phrase } from "../lib/format.js";
import { polled, problem } from "../lib/live.js";
import { card, heading, note } from "../lib/widgets.js";
import { cancelButton, progressOf } from "./jobs.js";

const TITLES = {
  queued: "Waiting to train",
  running: "Training",
  succeeded: "Trained",
  failed: "Could not train",
  cancelled: "Stopped training",
};

function stateOf(job) {
  if (job.status === "succeeded")
    return h("div.row", h("a.button.primary", { href: `#/models/${job.model}` }, "Open the model"));
  if (!isUnfinished(job)) {
    const cause = job.status === "failed" ? problem({ message: job.error }) : h("p", job.error ?? "It was cancelled.");
    return [cause, h("div.row", h("button", { onclick: () => history.back() }, "Go back"))];
  }
  const stage = job.status === "queued" ? "Waiting for its turn" : phrase(job.stage ?? "starting");
  return [
    h("div.row.apart", h("strong", `${stage}…`), `${Math.round(100 * job.progress)}%`),
    progressOf(job),
    h(
      "div.row.apart",
      note("The first model of a kind also compiles its code, which later ones skip."),
      cancelButton(job),
    ),
  ];
}

export function jobView({ name: id, tab, signal }) {
  let isWatched = tab === "watch";
  function draw(job) {
    if (isWatched && job.status === "succeeded" && !signal.aborted) location.replace(`#/models/${job.model}`);
    isWatched = isUnfinished(job);
    return h("div.narrow.stack", heading(`${TITLES[job.status]} ${job.model}`, job.kind), card(null, stateOf(job)));
  }
  return polled(() => get(`jobs/${id}`), draw, signal, 300);
}
