import { inCollection } from "../api.js";
import { h } from "../dom.js";
import { spaced } from "../format.js";
import { poll } from "../ui/feedback.js";
import { PagedTable } from "../ui/table.js";
import { badge, card, muted, personLink } from "../ui/widgets.js";
import { REASONS } from "../words.js";
import { ActivityFilters } from "./activity-filters.js";
import { ARRIVAL_COLUMNS } from "./arrivals.js";

const POLL_MS = 4000;

export const ATTEMPT_COLUMNS = {
  Why: ({ reason }) =>
    badge(
      REASONS[reason]?.title ?? spaced(reason ?? "not recognised"),
      reason === "spoof" ? "bad" : "warn",
    ),
  ...ARRIVAL_COLUMNS,
  Score: ({ score, threshold }) =>
    score !== null &&
    h("span", {}, score.toFixed(1), h("span", { class: "muted" }, ` of ${threshold.toFixed(1)}`)),
};

export const readAttempts = (query, signal) =>
  inCollection("GET", "identifications", {
    query: { ...query, failed: true, at_door: true },
    signal,
  });

export function attemptsView({ signal }) {
  const filters = new ActivityFilters({
    onchange: () => attempts.reload(),
    signal,
    personFilter: "nearest_id",
  });
  const attempts = new PagedTable({
    columns: { "Looked most like": nearest, ...ATTEMPT_COLUMNS },
    read: (page, signal) => readAttempts({ ...filters.query, ...page }, signal),
    empty: () =>
      filters.isSet
        ? "No failed attempt fits these filters."
        : "No door has turned anybody away lately.",
    signal,
  });
  attempts.reload();
  poll(signal, POLL_MS, () => attempts.refresh());
  const purpose =
    "Visits that a door did not accept. A stranger also looks most like somebody, with a low score.";
  return card({ title: "Failed attempts", purpose }, filters.element, attempts.element);
}

const nearest = ({ nearest: subject, nearest_id: subject_id, nearest_label: label }) =>
  subject_id ? personLink({ subject, subject_id, label }) : muted("Nobody");
