// A form for a kind's options, made from their JSON Schema.

import { h } from "../lib/dom.js";
import { phrase } from "../lib/format.js";
import { described, field, select } from "../lib/widgets.js";

const SET_ELSEWHERE = ["kind", "corpus"];
const LAST = ["seed", "auto_retrain"];

/** A control and how to parse its value, or null for an option, such as a matrix, that a form cannot hold. */
function controlFor(property, choices, value) {
  const form = property.anyOf?.[0] ?? property;
  const listed = choices ?? form.enum;
  if (listed) return [select(value === null ? [["", "None"], ...listed] : listed, value), String];
  if (form.type === "boolean")
    return [
      select(
        [
          ["true", "Yes"],
          ["false", "No"],
        ],
        String(value),
      ),
      JSON.parse,
    ];
  if (!["integer", "number"].includes(form.type)) return null;
  const step = form.type === "integer" ? 1 : "any";
  return [
    h("input", { type: "number", value, step, min: form.minimum, max: form.maximum, placeholder: "Automatic" }),
    Number,
  ];
}

/**
 * `choices` lists what some options may name, and `presets` are values to start from. The fields with presets are
 * `needed`, the rest `optional`, and `read()` gives the options that differ from their defaults.
 */
export function optionsForm(schema, choices, presets) {
  const properties = Object.entries(schema.properties).sort(([a], [b]) => LAST.includes(a) - LAST.includes(b));
  const options = properties.flatMap(([name, property]) => {
    const made =
      !SET_ELSEWHERE.includes(name) && controlFor(property, choices[name], presets[name] ?? property.default ?? null);
    if (!made) return [];
    const [control, parse] = made;
    const read = () =>
      control.value === "" || parse(control.value) === property.default ? [] : [[name, parse(control.value)]];
    return [{ isNeeded: name in presets, node: field(phrase(name), control, described(property.description)), read }];
  });
  return {
    needed: options.filter((option) => option.isNeeded).map((option) => option.node),
    optional: options.filter((option) => !option.isNeeded).map((option) => option.node),
    read: () => Object.fromEntries(options.flatMap((option) => option.read())),
  };
}
