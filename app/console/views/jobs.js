// Unfinished and recent jobs.

import { call, isUnfinished, list } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, number } from "../lib/format.js";
import { polled } from "../lib/live.js";
import { action, badge, card, empty, heading, table } from "../lib/widgets.js";

export const cancelButton = (job, style) =>
  action("Cancel", () => call("DELETE", `jobs/${job.id}`), style, `cancel ${job.id}`);
export const progressOf = (job) => h("progress", { value: job.progress || null, "aria-label": "Training" });

function outcome(job) {
  if (isUnfinished(job)) return h("div.row", progressOf(job), cancelButton(job, ".small"));
  const seconds = (Date.parse(job.ended_at) - Date.parse(job.started_at)) / 1000;
  return job.status === "succeeded" ? `Version ${job.version}, in ${number(seconds)} s` : job.error;
}

const COLUMNS = [
  ["Model", (job) => h("a", { href: `#/jobs/${job.id}`, "data-key": job.id }, job.model), ".name"],
  ["Kind", (job) => job.kind, ".minor"],
  ["Status", (job) => badge(job.status, `.${job.status}`)],
  ["Outcome", outcome],
  ["Queued", (job) => ago(job.created_at), ".number.minor"],
];

function draw(jobs) {
  if (jobs.length) return card(null, table(COLUMNS, jobs));
  return empty(
    "No jobs yet",
    "Each training appears here.",
    h("a.button.primary", { href: "#/" }, "Start with a file"),
  );
}

export async function jobsView({ signal }) {
  return [
    heading("Jobs", "Training runs in the background, so you can leave this page."),
    await polled(() => list("jobs"), draw, signal, 1000),
  ];
}
