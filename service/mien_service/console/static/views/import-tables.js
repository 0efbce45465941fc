// The tables that describe an import.

import { h } from "../dom.js";
import { count } from "../format.js";
import { PagedTable } from "../ui/table.js";
import { badge, link, stack, strong } from "../ui/widgets.js";
import { quoted } from "../words.js";
import { COLUMNS } from "./import-questions.js";

const FIELDS = { ...COLUMNS, subject: "Name" };

export function changesTable(people, roster) {
  const labelOf = ({ subject }) => roster.people.get(subject).details.label;
  return listing("New and changed", people, {
    Person: (planned) => who({ ...planned, label: labelOf(planned) }),
    Row: ({ subject }) => roster.people.get(subject).line,
    Status: ({ status }) => (status === "new" ? badge("New", "good") : badge("Changed")),
    What: ({ status, changes, new_photos: { length } }) => [
      changes.map((change) => h("div", {}, described(change, status === "new"))),
      length > 0 && h("div", {}, count(length, "new photo")),
    ],
  });
}

export const missingTable = (missing, tools) =>
  listing("Not on the list", missing, { Person: who }, tools);

export const heldTable = (title, holds, more = {}, tools = null) =>
  listing(
    title,
    holds,
    {
      Person: who,
      Row: ({ line }) => line,
      Why: ({ details }) => details.map((detail) => h("div", {}, detail)),
      ...more,
    },
    tools,
  );

export const problemsTable = (problems) =>
  listing("Left out", problems, {
    File: ({ file }) => file,
    Row: ({ line }) => line,
    Person: ({ subject }) => subject,
    Why: ({ detail }) => detail,
  });

export const cellsTable = (cells) =>
  listing("Cells to mend", cells, {
    Row: ({ line }) => line,
    Why: ({ detail }) => `${quoted(detail)}.`,
  });

const who = ({ subject, subject_id, label }) => [
  subject_id ? link(`subjects/${subject_id}`, strong(subject)) : strong(subject),
  label && h("div", { class: "muted", dir: "auto" }, label),
];

function described({ field, before, after }, isNew) {
  if (field === "disabled") return "Enabled again";
  const value = (text) => h("bdi", {}, text ?? "none");
  return [
    h("span", { class: "muted" }, `${FIELDS[field]}: `),
    !isNew && [value(before), " → "],
    value(after),
  ];
}

/** A titled list of any length, shown a page at a time. */
function listing(title, items, columns, tools) {
  if (items.length === 0) return null;
  const read = ({ limit, after = 0 }) => ({
    items: items.slice(after, after + limit),
    next: after + limit < items.length && after + limit,
  });
  const table = new PagedTable({ columns, read });
  table.reload();
  return h("section", { class: "listing", "aria-label": title }, [
    stack(h("div", { class: "spread" }, h("h3", {}, title), tools), table.element),
  ]);
}
