// A person's details as form fields, and back. Dates are days in the browser's zone.

import { endOf, isoDate, justBefore, startOf } from "../format.js";
import { DATE, field, fieldRow, noteField } from "../ui/forms.js";

const TO_MOMENT = { valid_from: startOf, valid_until: endOf, expires_at: startOf };

export const nameField = (attributes) =>
  field("Name or staff number", {
    name: "subject",
    required: true,
    maxlength: 200,
    dir: "auto",
    ...attributes,
  });

export const textFields = ({ label, consent } = {}) => [
  field("Display name", {
    name: "label",
    value: label,
    maxlength: 200,
    dir: "auto",
    placeholder: "Optional",
  }),
  noteField("Consent note", {
    name: "consent",
    value: consent,
    maxlength: 2000,
    placeholder: "How and when they agreed",
  }),
];

export const dateFields = ({ valid_from, valid_until, expires_at } = {}) => [
  fieldRow(
    field("First day", { ...DATE, name: "valid_from", value: valid_from && isoDate(valid_from) }),
    field("Last day", {
      ...DATE,
      name: "valid_until",
      value: valid_until && isoDate(justBefore(valid_until)),
    }),
  ),
  field(
    "Erase on",
    { ...DATE, name: "expires_at", value: expires_at && isoDate(expires_at) },
    "Outside their days, doors do not recognise them but nothing is deleted. Erasing is for good.",
  ),
];

/** Some of the form's values, as the service takes them. */
export function personFields(values) {
  if (values.expires_at && new Date(startOf(values.expires_at)) <= Date.now()) {
    throw new Error("“Erase on” must be a day after today.");
  }
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, TO_MOMENT[name]?.(value) ?? value]),
  );
}

export function checkPeriod({ valid_from, valid_until }) {
  if (valid_from && valid_until && valid_until < valid_from)
    throw new Error("The last day cannot be before the first.");
}
