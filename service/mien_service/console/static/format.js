// Numbers and times as people read them. A time is in the browser's zone, unless one is given.

export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const RELATIVE = new Intl.RelativeTimeFormat("en");
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const SECONDS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const headcount = (number) => count(number, "person", "people");

/** Those past `most` are only counted. */
export function listed(items, most = Infinity) {
  const rest = items.length > most ? [`${items.length - most} more`] : [];
  return new Intl.ListFormat("en-GB").format([...items.slice(0, most), ...rest]);
}

export const spaced = (code) => code.replaceAll("_", " ");

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const nameOf = (person) => person.label ?? person.subject;

/** A formatter is slow to make, so each zone's is kept. */
function formatter(style, locale) {
  const byZone = new Map();
  return (moment, timeZone = ZONE) => {
    if (!byZone.has(timeZone))
      byZone.set(timeZone, new Intl.DateTimeFormat(locale, { ...style, timeZone }));
    return byZone.get(timeZone).format(new Date(moment));
  };
}

export const day = formatter({ dateStyle: "medium" });

export const time = formatter({ timeStyle: "short" });

export const fullTime = formatter({ dateStyle: "full", timeStyle: "medium" });

/** A moment's date as a date field holds it, which is how Swedish writes it. */
export const isoDate = formatter({ dateStyle: "short" }, "sv");

/** A date field's value in words. It is a day of the calendar, which no zone shifts. */
export const calendarDay = (date) => day(date, "UTC");

export function dayAndTime(moment, zone) {
  const isToday = isoDate(moment, zone) === isoDate(Date.now(), zone);
  return `${isToday ? "Today" : day(moment, zone)}, ${time(moment, zone)}`;
}

export function ago(moment) {
  const seconds = (Date.now() - Date.parse(moment)) / 1000;
  const [unit, length] = SECONDS.find(([, length]) => seconds >= length) ?? [];
  return unit ? RELATIVE.format(-Math.floor(seconds / length), unit) : "Just now";
}

/** The local midnight that starts a date field's day, or a `later` one. Null for a blank. */
export function startOf(date, later = 0) {
  if (!date) return null;
  const [year, month, dayOfMonth] = date.split("-").map(Number);
  return new Date(year, month - 1, dayOfMonth + later).toISOString();
}

export const endOf = (date) => startOf(date, 1);

/** A period's end lies outside it, so its last day is that of the instant before. */
export const justBefore = (moment) => Date.parse(moment) - 1;

export const hasPassed = (moment) => Date.parse(moment) <= Date.now();
