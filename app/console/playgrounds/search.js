// Search indexes: results as you type, facets, explanations, similar documents and a map.

import { get, run } from "../lib/api.js";
import { labelAmid, scatter } from "../lib/charts.js";
import { fill, h, marked } from "../lib/dom.js";
import { clipped, counted, firstWords, number, phrase, shown } from "../lib/format.js";
import { live } from "../lib/live.js";
import { bars, card, columns, empty, enter, fold, note, select } from "../lib/widgets.js";

const PAGE_SIZE = 10;
const MOST_HITS = 1000;
const MOST_FACETS = 6;
const RANKINGS = [
  ["hybrid", "Best match"],
  ["bm25", "BM25"],
  ["tfidf", "TF-IDF"],
  ["lsa", "By meaning"],
];

const titleOf = (hit) => shown(hit.document.title) || `Document ${hit.id}`;

/** The columns that sort documents into groups: their values repeat, and are not measurements. */
async function facetColumns(model) {
  const { columns } = await get(`models/${model.name}/columns`);
  const candidates = columns.filter((name) => !["id", "text", "title", "tokens"].includes(name)).slice(0, 32);
  const { facets } = await run(model, "search", {
    query: "",
    filter: {},
    facets: candidates,
    facet_size: 13,
    fields: [],
  });
  const groups = (values) => values[0]?.count > 1 && (typeof values[0].value !== "number" || values.length < 13);
  return candidates.filter((name) => groups(facets[name])).slice(0, MOST_FACETS);
}

function explanation({ explanation: { terms, signals } }) {
  const part = (title, pairs) => h("div.stack", h("h4", title), bars(pairs, { format: number }));
  const words = terms.slice(0, 6).map(({ term, score }) => [term, score]);
  const shares = Object.entries(signals)
    .filter(([, score]) => score)
    .map(([name, score]) => [phrase(name), score]);
  return columns(part("What each word adds", words), part("The whole score", shares));
}

function similarTo(model, id) {
  return live(async (signal) => {
    const { hits } = await run(model, "similar", { id, top_k: 5 }, signal);
    const entry = (hit) => h("li", h("strong", titleOf(hit)), " ", h("bdi", clipped(hit.document.text, 140)));
    return hits.length ? h("ul.examples", hits.map(entry)) : note("No other document is like it.");
  });
}

function hitOf(model, hit) {
  const { snippet, highlights = [], document } = hit;
  const more = h("div");
  const panels = {
    "Whole text": () =>
      h(
        "p.prose.whole",
        { dir: "auto" },
        marked(
          document.text,
          highlights.filter((each) => each.field === "text"),
        ),
      ),
    "Why this score": hit.explanation && hit.score !== 0 && (() => explanation(hit)),
    "Similar documents": () => similarTo(model, hit.id),
  };
  const buttons = Object.entries(panels)
    .filter(([, draw]) => draw)
    .map(([label, draw]) =>
      h("button.link", { "aria-expanded": "false", onclick: (event) => toggle(event.target, draw) }, label),
    );
  function toggle(pressed, draw) {
    const opens = pressed.ariaExpanded === "false";
    for (const button of buttons) button.ariaExpanded = String(opens && button === pressed);
    fill(more, opens && draw());
  }
  const title = marked(
    titleOf(hit),
    highlights.filter((each) => each.field === "title"),
  );
  const excerpt = snippet
    ? [snippet.start > 0 && "…", marked(snippet.text, snippet.highlights)]
    : clipped(document.text, 200);
  return h(
    "li.hit",
    h("div.row.apart", h("h3", { dir: "auto" }, title), hit.score !== 0 && note(number(hit.score))),
    h("p", { dir: "auto" }, excerpt),
    h("div.row.links", buttons),
    more,
  );
}

function facetList(facets, filter, refresh) {
  function button(column, { value, count }) {
    const isOn = filter.get(column) === value;
    function onclick() {
      if (isOn) filter.delete(column);
      else filter.set(column, value);
      refresh();
    }
    const attributes = { onclick, "aria-pressed": String(isOn), "data-key": `${column} ${value}` };
    return h("button.facet", attributes, h("bdi", shown(value) || "(empty)"), h("span", number(count)));
  }
  const groups = Object.entries(facets).map(([column, values]) => {
    // A filter that nothing passes must still be there to be lifted.
    const listed = values.length || !filter.has(column) ? values : [{ value: filter.get(column), count: 0 }];
    return (
      listed.length > 0 &&
      h(
        "div",
        h("h4", column),
        listed.map((value) => button(column, value)),
      )
    );
  });
  return groups.some(Boolean) && h("aside.facets", groups);
}

function documentMap(model, query) {
  return live(async (signal) => {
    const path = `models/${model.name}`;
    const [{ points }, { topics }] = await Promise.all([
      get(`${path}/document-map`, {}, signal),
      get(`${path}/topics`, { words: 4, documents: 0 }, signal),
    ]);
    const nameOf = (topic, count) =>
      topic.words
        .slice(0, count)
        .map(({ word }) => word)
        .join(" ");
    const labels = topics.flatMap((topic) =>
      labelAmid(
        points.filter((point) => point.topic === topic.topic),
        nameOf(topic, 2),
      ),
    );
    function searchFor({ target }) {
      enter(query, `${target.textContent} `);
      query.focus();
    }
    const search = (topic) => h("button.link", { onclick: searchFor }, nameOf(topic));
    return h(
      "div.columns.uneven",
      scatter(
        "A map of the documents",
        points.map((point) => ({ ...point, group: point.topic })),
        labels,
      ),
      h(
        "div.stack",
        h("h4", "The strongest topics"),
        h(
          "ol.topics",
          topics.map((topic) => h("li", search(topic))),
        ),
      ),
    );
  });
}

export async function searchPlayground(model, sample) {
  const facets = await facetColumns(model);
  const hasMeanings = model.metrics.dimensions > 0;
  const query = h("input.prose", {
    type: "search",
    value: firstWords(sample, 3),
    placeholder: "Search…",
    "aria-label": "Search",
    dir: "auto",
    oninput: startOver,
  });
  const ranking = select(
    RANKINGS.filter(([name]) => hasMeanings || name !== "lsa"),
    "hybrid",
    { "aria-label": "Ranking" },
  );
  const filter = new Map();
  let wanted = PAGE_SIZE;

  function startOver() {
    wanted = PAGE_SIZE;
  }
  function showMore() {
    wanted = Math.min(MOST_HITS, wanted + PAGE_SIZE);
    results.refresh();
  }
  async function search(signal) {
    const options = { ranking: ranking.value, top_k: wanted, facets, prefix: true, highlight: true, explain: true };
    const filtered = (filter.size > 0 || !query.value.trim()) && { filter: Object.fromEntries(filter) };
    const reply = await run(model, "search", { query: query.value, ...options, ...filtered }, signal);
    const corrections = reply.corrections?.map((each) => ` · “${each.original}” was read as “${each.replacement}”`);
    const found = card(
      null,
      h("p.note", { role: "status" }, counted(reply.total, "document"), corrections),
      h(
        "ol.hits",
        reply.hits.map((hit) => hitOf(model, hit)),
      ),
      reply.hits.length < Math.min(reply.total, MOST_HITS) &&
        h("button", { onclick: showMore, "data-key": "more" }, "Show more"),
    );
    const nothing = empty("Nothing matches", filter.size ? "Try other words, or lift a filter." : "Try other words.");
    return h(
      "div.results",
      facetList(reply.facets ?? {}, filter, results.refresh),
      reply.hits.length ? found : nothing,
    );
  }
  const results = live(search, query, ranking);
  return [
    h("div.row.search", query, ranking),
    results,
    hasMeanings && card(null, fold("A map of the documents", documentMap(model, query))),
  ];
}
