// Names for new corpora and models. The API replaces whatever has the name already, so the console looks first.

import { isUnfinished, list } from "./api.js";

export const NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}";

/** A valid name that is like `wanted`, and not among those `taken`. */
export function unusedName(wanted, taken) {
  const words = wanted
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ["corpus"];
  const stem = words.join("-").slice(0, 58);
  let name = stem;
  for (let copy = 2; taken.includes(name); copy++) name = `${stem}-${copy}`;
  return name;
}

export const corpusNames = async () => (await list("corpora")).map((corpus) => corpus.name);

/** With those still in training. Jobs are read first, so that one which ends meanwhile is not missed. */
export async function modelNames() {
  const coming = (await list("jobs")).filter(isUnfinished).map((job) => job.model);
  return [...coming, ...(await list("models")).map((model) => model.name)];
}
