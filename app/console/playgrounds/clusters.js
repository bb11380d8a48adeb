// Clusters: a map, each cluster's members, and where a new item belongs.

import { download, get, inspect, run } from "../lib/api.js";
import { labelAmid, scatter } from "../lib/charts.js";
import { h, hueOf } from "../lib/dom.js";
import { clipped, counted, firstWords, number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { action, bars, card, columns, facts, field, note, textBox } from "../lib/widgets.js";

const nameOf = (cluster, words = 3) => cluster.words.slice(0, words).join(", ") || `Cluster ${cluster.cluster}`;

function assignment(model, { of, clusters, columns: axes }, sample) {
  const coordinate = (_, index) =>
    h("input", { type: "number", step: "any", value: Number(clusters[0].mean[index].toPrecision(3)) });
  const inputs = axes?.map(coordinate) ?? [textBox(of === "words" ? firstWords(sample, 1) : sample)];
  async function assign(signal) {
    if (inputs.some((input) => !input.value.trim()))
      return note(axes ? "Give every coordinate." : "Type something to place it.");
    const body = axes ? { points: [inputs.map((input) => input.valueAsNumber)] } : { texts: [inputs[0].value] };
    const [result] = (await run(model, "assign", body, signal)).results;
    if (result.keywords === 0) return note("None of these words tells the clusters apart.");
    const chances = [
      ...clusters.map((each) => [nameOf(each), result.probabilities[each.cluster]]),
      ["A new cluster", result.new_cluster],
    ];
    return bars(chances.sort((a, b) => b[1] - a[1]).slice(0, 4), { full: 1 });
  }
  const form = axes
    ? h(
        "div.row.controls",
        inputs.map((input, index) => field(axes[index], input)),
      )
    : inputs;
  return card("Where does a new one belong?", columns(form, live(assign, ...inputs)));
}

function membersOf(cluster, axes) {
  const spread = (axis, index) => [axis, `${number(cluster.mean[index])} ± ${number(cluster.deviation[index])}`];
  const member = ({ id, text }) => h("li", h("bdi", clipped(text || id, 160)));
  return [
    h("h3", `Most typical of “${nameOf(cluster, 6)}”`),
    axes && facts(axes.map(spread)),
    h("ul.examples", cluster.members.map(member)),
  ];
}

export async function clustersPlayground(model, sample) {
  const [found, { points }] = await Promise.all([
    inspect(model, "clusters", { members: 5 }),
    get(`models/${model.name}/cluster-map`),
  ]);
  const { clusters } = found;
  let chosen = null;

  function choose(cluster) {
    chosen = cluster === chosen ? null : cluster;
    for (const [index, button] of buttons.entries()) button.ariaPressed = String(clusters[index] === chosen);
    map.refresh();
  }
  const buttons = clusters.map((cluster) =>
    h(
      "button.facet.swatch",
      { "--hue": hueOf(cluster.cluster), "aria-pressed": "false", onclick: () => choose(cluster) },
      h("bdi", nameOf(cluster)),
      h("span", number(cluster.size)),
    ),
  );
  const map = live(async () => {
    const dots = points.map((point) => ({
      ...point,
      group: point.cluster,
      caption: point.text || point.id,
      faded: chosen && point.cluster !== chosen.cluster,
    }));
    const labels = (chosen ? [chosen] : clusters).flatMap((cluster) =>
      labelAmid(
        dots.filter((dot) => dot.group === cluster.cluster),
        nameOf(cluster, 1),
      ),
    );
    const onPick = (dot) => choose(clusters.find(({ cluster }) => cluster === dot.group));
    return [
      scatter("A map of the clusters", dots, labels, onPick),
      chosen ? membersOf(chosen, found.columns) : note("Choose a cluster to see its members."),
    ];
  });
  const save = action("Download as CSV", () => download(`models/${model.name}/assignments`, `${model.name}.csv`));
  return [
    h("div.columns.uneven", card("Map", map), card(counted(clusters.length, "cluster"), h("div.tall", buttons), save)),
    assignment(model, found, sample),
  ];
}
