// The first page: a place for a file, and the models there are to try.

import { list } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { aboutKind } from "../lib/kinds.js";
import { polled } from "../lib/live.js";
import { newCorpusZone } from "./upload.js";

const MOST_TILES = 16;

function tiles(models) {
  if (!models.length) return null;
  const ordered = models.toSorted((a, b) => aboutKind(a.kind).rank - aboutKind(b.kind).rank).slice(0, MOST_TILES);
  const tile = ({ name, kind }) =>
    h("a.tile", { href: `#/models/${name}`, "data-key": name }, h("strong", name), h("span", aboutKind(kind).title));
  return [h("h2", "Or try a model that is ready"), h("div.tiles", ordered.map(tile))];
}

export async function startView(page) {
  const pitch = "Autocomplete, search, labels, tags or spelling, trained in seconds on this server.";
  return [
    h("header.hero", h("h1", "Make a model from your own text"), h("p", pitch)),
    newCorpusZone(page),
    await polled(() => list("models"), tiles, page.signal, 3000),
  ];
}
