// Numbers and times as people read them. Every time is shown in the browser's own zone.

export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const RELATIVE = new Intl.RelativeTimeFormat("en");
const SECONDS = { day: 86_400, hour: 3600, minute: 60 };

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const listed = (items) => new Intl.ListFormat("en-GB").format(items);

export const spaced = (code) => code.replaceAll("_", " ");

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const nameOf = (person) => person.label ?? person.subject;

export const day = (moment) => DAY.format(new Date(moment));

export const time = (moment) => TIME.format(new Date(moment));

export const dayAndTime = (moment) =>
  `${isoDate(moment) === isoDate(Date.now()) ? "Today" : day(moment)}, ${time(moment)}`;

export function ago(moment) {
  const seconds = (Date.now() - new Date(moment)) / 1000;
  const [unit, length] = Object.entries(SECONDS).find(([, length]) => seconds >= length) ?? [];
  return unit ? RELATIVE.format(-Math.floor(seconds / length), unit) : "Just now";
}

/** A moment's local date, as a date field holds it. */
export function isoDate(moment) {
  const date = new Date(moment);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** The local midnight that starts a date field's day, or a `later` one. Null for a blank. */
export function startOf(date, later = 0) {
  if (!date) return null;
  const [year, month, dayOfMonth] = date.split("-").map(Number);
  return new Date(year, month - 1, dayOfMonth + later).toISOString();
}

export const endOf = (date) => startOf(date, 1);

/** A period's end lies outside it, so its last day is that of the instant before. */
export const justBefore = (moment) => new Date(moment) - 1;
