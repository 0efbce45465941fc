// A person's details as form fields. Dates are days in their collection's time zone.

import { inCollection } from "../api.js";
import { fill } from "../dom.js";
import { calendarDay, isoDate, justBefore, listed } from "../format.js";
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

export const textFields = ({ label = null, groups = [], consent = null }, signal) => [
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
function dateOf(person, name) {
  if (!person[name]) return null;
  const moment = name === "valid_until" ? justBefore(person[name]) : person[name];
  return isoDate(moment, person.time_zone);
}

/** The same in words. */
export const dayOf = (person, name) => person[name] && calendarDay(dateOf(person, name));

export function checkDates({ valid_from, valid_until, expires_at }, timeZone) {
  if (valid_from && valid_until && valid_until < valid_from)
    throw new Error("The last day cannot be before the first.");
  if (expires_at && expires_at <= isoDate(Date.now(), timeZone))
    throw new Error("“Erase on” must be a day after today.");
}

/** Naming the groups that are in use saves a typing error from making another. */
function groupsField(groups, signal) {
  const help = "Doors admit by these. Put commas between them.";
  const element = field("Groups", { name: "groups", value: groups.join(", "), dir: "auto" }, help);
  attempt(async () => {
    const { items } = await inCollection("GET", "groups", { signal });
    const names = items.map(({ name }) => name);
    if (names.length > 0)
      fill(element.querySelector("small"), `${help} In use: ${listed(names, GROUPS_NAMED)}.`);
  });
  return element;
}
