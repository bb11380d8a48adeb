// Numbers, times and names, as people read them.

const SIZES = ["bytes", "KB", "MB", "GB", "TB"];
const PERIODS = { day: 86400, hour: 3600, minute: 60 };

export function number(value) {
  if (value === null || value === undefined) return "–";
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en", digits).replace("-", "−");
}

export function percent(share) {
  if (share === null) return "–";
  if (share > 0 && share < 0.0001) return "<0.01%";
  return `${(100 * share).toFixed(share > 0 && share < 0.01 ? 2 : 1)}%`;
}

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function bytes(size) {
  const power = size < 1 ? 0 : Math.floor(Math.log10(size.toPrecision(3)) / 3);
  return `${number(size / 1000 ** power)} ${SIZES[power]}`;
}

export function ago(moment) {
  const seconds = (Date.now() - Date.parse(moment)) / 1000;
  const [unit, length] = Object.entries(PERIODS).find(([, length]) => seconds >= length) ?? [];
  return unit ? `${counted(Math.floor(seconds / length), unit)} ago` : "just now";
}

/** `held_out_tokens` becomes "Held out tokens". */
export const phrase = (key) => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");

export function clipped(text, length) {
  const characters = [...text.slice(0, 2 * length + 1)];
  return characters.length > length ? `${characters.slice(0, length).join("").trimEnd()}…` : text;
}

/** Any value of a document's column. */
export function shown(value) {
  if (Array.isArray(value)) return value.map(shown).join(" ");
  return typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "");
}

export const firstWords = (text, count) =>
  text
    .trim()
    .slice(0, 10 * count)
    .toWellFormed()
    .split(/\s+/, count)
    .join(" ");
