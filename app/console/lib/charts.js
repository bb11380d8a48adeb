// Charts, drawn as SVG.

import { h, hueOf, svg } from "./dom.js";
import { clipped, number } from "./format.js";

const PLOT = { width: 440, height: 240, left: 44, right: 428, top: 12, bottom: 200 };
// A narrower map keeps its labels legible on a phone.
const MAP = { width: Math.min(640, innerWidth), height: 480, margin: 28, letter: 7, line: 15 };

export const picture = (label, width, height, ...shapes) =>
  svg("svg.chart", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label, "--width": width }, shapes);

export const polyline = (style, points) => svg(`polyline${style}`, { points: points.join(" ") });

const scale =
  ([low, high], from, to) =>
  (value) =>
    high === low ? (from + to) / 2 : from + ((value - low) / (high - low)) * (to - from);

const extent = (values) => [Math.min(...values), Math.max(...values)];

/** A few round numbers in a range. */
function ticks([low, high], smallestStep = 0) {
  const rough = (high - low) / 6 || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(smallestStep, power * [1, 2, 5, 10].find((factor) => factor * power >= rough));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** Each series is `{ name, points: [[x, y], …], style }`, in the style `line`, `dotted`, `dashed` or `stems`. */
export function plot(label, axis, series, range) {
  const all = series.flatMap(({ points }) => points);
  const across = range ?? extent(all.map(([x]) => x));
  const up = [0, 1.05 * Math.max(...all.map(([, y]) => y))];
  const x = scale(across, PLOT.left + 6, PLOT.right);
  const y = scale(up, PLOT.bottom, PLOT.top);
  function draw({ points, style }) {
    const places = points.map(([a, b]) => [x(a), y(b)]);
    const dots = places.map(([cx, cy], i) =>
      svg("circle.point", { cx, cy, r: 2.5 }, svg("title", number(points[i][1]))),
    );
    if (style === "stems")
      return [
        places.map(([a, b]) =>
          polyline(".line", [
            [a, PLOT.bottom],
            [a, b],
          ]),
        ),
        dots,
      ];
    return [polyline(style === "dashed" ? ".dashed" : ".line", places), style === "dotted" && dots];
  }
  const grid = ticks(up).map((value) => [
    svg("line.grid", { x1: PLOT.left, x2: PLOT.right, y1: y(value), y2: y(value) }),
    svg("text.end", { x: PLOT.left - 6, y: y(value) }, number(value)),
  ]);
  const marks = ticks(across, 1).map((value) => svg("text", { x: x(value), y: PLOT.bottom + 13 }, number(value)));
  const title = svg("text", { x: (PLOT.left + PLOT.right) / 2, y: PLOT.height - 8 }, axis);
  const legend = h(
    "figcaption.legend",
    series.map(({ name, style }) => h(`span.${style}`, name)),
  );
  return h("figure", picture(label, PLOT.width, PLOT.height, grid, marks, title, series.map(draw)), legend);
}

/** Keeps each label that does not overlap an earlier one. */
function withoutOverlaps(labels) {
  const kept = [];
  for (const { text, x, y } of labels) {
    const half = ([...text].length * MAP.letter) / 2 + 3;
    const middle = Math.min(Math.max(x, half), MAP.width - half);
    const overlaps = (other) => Math.abs(other.x - middle) < other.half + half && Math.abs(other.y - y) < MAP.line;
    if (!kept.some(overlaps)) kept.push({ text, x: middle, y, half });
  }
  return kept;
}

/** Points are `{ x, y, caption, group, faded }`, and labels `{ x, y, text }`, the most important first. */
export function scatter(label, points, labels = [], onPick) {
  const x = scale(extent(points.map((point) => point.x)), MAP.margin, MAP.width - MAP.margin);
  const y = scale(extent(points.map((point) => point.y)), MAP.height - MAP.margin, MAP.margin);
  const dots = points.map((point) => {
    const attributes = {
      cx: x(point.x),
      cy: y(point.y),
      r: points.length > 300 ? 3 : 5,
      "--hue": hueOf(point.group ?? 0),
    };
    const onclick = onPick && (() => onPick(point));
    return svg(`circle.dot${point.faded ? ".faded" : ""}`, { ...attributes, onclick }, svg("title", point.caption));
  });
  const placed = labels.map((each) => ({ text: clipped(each.text, 24), x: x(each.x), y: y(each.y) - 10 }));
  const words = withoutOverlaps(placed).map(({ text, x, y }) => svg("text.label", { x, y }, text));
  return h(`figure.map${onPick ? ".pickable" : ""}`, picture(label, MAP.width, MAP.height, dots, words));
}

/** A label for a group of points, at their median. */
export function labelAmid(points, text) {
  const median = (axis) => points.map((point) => point[axis]).sort((a, b) => a - b)[points.length >> 1];
  return points.length ? [{ x: median("x"), y: median("y"), text }] : [];
}
