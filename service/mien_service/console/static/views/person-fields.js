// A person's details as form fields. Dates are days in their collection's time zone.

import { inCollection } from "../api.js";
import { fill } from "../dom.js";
import { listed } from "../format.js";
import { attempt } from "../ui/feedback.js";
import { DATE, field, fieldRow, noteField } from "../ui/forms.js";

const GROUPS_NAMED = 12;

export const nameField = (attributes) =>
  field("Name or staff number", {
    name: "subject",
    required: true,
    maxlength: 200,
    dir: "auto",
    ...attributes,
  });

export const textFields = ({ label, groups = [], consent }, signal) => [
  field("Display name", {
    name: "label",
    value: label,
    maxlength: 200,
    dir: "auto",
    placeholder: "Optional",
  }),
  groupsField(groups, signal),
  noteField("Consent note", {
    name: "consent",
    value: consent,
    maxlength: 2000,
    placeholder: "How and when they agreed",
  }),
];

export function dateFields(person = {}) {
  const date = (label, name, help) =>
    field(label, { ...DATE, name, value: dateOf(person, name) }, help);
  return [
    fieldRow(date("First day", "valid_from"), date("Last day", "valid_until")),
    date(
      "Erase on",
      "expires_at",
      "Outside their days, doors refuse them but nothing is deleted. Erasing is for good. " +
        `Days are those of ${person.time_zone ?? "the collection's time zone"}.`,
    ),
  ];
}

/** One of a person's dates as a date field holds it, or null. */
export function dateOf(person, name) {
  if (!person[name]) return null;
  // A period's end lies outside it, so its last day is that of the instant before.
  return dateIn(person.time_zone, new Date(person[name]) - (name === "valid_until" ? 1 : 0));
}

/** A date field's value in words. */
export const inWords = (date) =>
  new Date(date).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });

export function checkDates({ valid_from, valid_until, expires_at }, timeZone) {
  if (valid_from && valid_until && valid_until < valid_from)
    throw new Error("The last day cannot be before the first.");
  if (expires_at && expires_at <= dateIn(timeZone, Date.now()))
    throw new Error("“Erase on” must be a day after today.");
}

/** Swedish writes a date as ISO 8601 does. */
const dateIn = (timeZone, moment) => new Date(moment).toLocaleDateString("sv", { timeZone });

/** Naming the groups that are in use saves a typing error from making another. */
function groupsField(groups, signal) {
  const help = "Doors admit by these. Put commas between them.";
  const element = field("Groups", { name: "groups", value: groups.join(", "), dir: "auto" }, help);
  attempt(async () => {
    const { items } = await inCollection("GET", "groups", { signal });
    const names = items.slice(0, GROUPS_NAMED).map(({ name }) => name);
    if (items.length > names.length) names.push(`${items.length - names.length} more`);
    if (names.length > 0) fill(element.querySelector("small"), `${help} In use: ${listed(names)}.`);
  });
  return element;
}
