import { h } from "../dom.js";
import { spaced } from "../format.js";
import { poll } from "../ui/feedback.js";
import { badge, card, muted, personLink } from "../ui/widgets.js";
import { REASONS } from "../words.js";
import { ActivityFilters } from "./activity-filters.js";
import { activityTable, when } from "./activity-table.js";

const POLL_MS = 4000;

const COLUMNS = {
  Why: ({ reason }) =>
    badge(
      REASONS[reason]?.title ?? spaced(reason ?? "not recognised"),
      reason === "spoof" ? "bad" : "warn",
    ),
  When: when,
  Door: ({ door }) => door,
  Score: ({ score, threshold }) =>
    score !== null &&
    h("span", {}, tenths(score), h("span", { class: "muted" }, ` of ${threshold.toFixed(1)}`)),
};

/** Rounded down, so that a score which fell short is not shown as enough. */
const tenths = (score) => (Math.floor(score * 10) / 10).toFixed(1);

/** `columns` come before those that every list of attempts has. */
export const attemptsTable = ({ columns = {}, query, ...options }) =>
  activityTable({
    ...options,
    path: "identifications",
    query: () => ({ ...query(), failed: true, at_door: true }),
    columns: { ...columns, ...COLUMNS },
  });

export function attemptsView({ signal }) {
  const filters = new ActivityFilters({
    screen: "attempts",
    onchange: () => attempts.reload(),
    signal,
    personFilter: "nearest_id",
  });
  const attempts = attemptsTable({
    columns: { "Looked like": nearest },
    query: () => filters.query,
    empty: () =>
      filters.isSet
        ? "No failed attempt fits these filters."
        : "No door has turned anybody away lately.",
    signal,
  });
  poll(signal, POLL_MS, () => attempts.refresh());
  const purpose = "Visits that a door did not accept, and why.";
  return card({ title: "Failed attempts", purpose }, filters.element, attempts.element);
}

const nearest = ({ nearest: subject, nearest_id: subject_id, nearest_label: label }) =>
  subject_id ? personLink({ subject, subject_id, label }) : muted("Nobody");
