import { inCollection } from "../api.js";
import { dayAndTime } from "../format.js";
import { session } from "../session.js";
import { poll } from "../ui/feedback.js";
import { PagedTable } from "../ui/table.js";
import { card, link, personLink } from "../ui/widgets.js";
import { ActivityFilters } from "./activity-filters.js";

const POLL_MS = 2000;

export const ARRIVAL_COLUMNS = {
  When: ({ created_at }) => dayAndTime(created_at),
  Door: ({ door }) => door,
};

export function arrivalsView({ signal }) {
  const filters = new ActivityFilters({ onchange: () => arrivals.reload(), signal });
  const arrivals = new PagedTable({
    columns: { Person: personLink, ...ARRIVAL_COLUMNS },
    read: (page, signal) =>
      inCollection("GET", "arrivals", { query: { ...filters.query, ...page }, signal }),
    empty: () => (filters.isSet ? "No arrival fits these filters." : firstSteps()),
    signal,
  });
  arrivals.reload();
  poll(signal, POLL_MS, () => arrivals.refresh());
  const purpose = "People appear here as a door recognises them.";
  return card({ title: "Arrivals", purpose, tools: filters.csvButton("arrivals") }, [
    filters.element,
    arrivals.element,
  ]);
}

const firstSteps = () => [
  "Nobody has arrived yet. ",
  session.managesServer && [
    "To begin, ",
    link("enrol", "enrol people"),
    " and ",
    link("doors", "add a door"),
    ".",
  ],
];
