import { h } from "../dom.js";
import { capitalised } from "../format.js";
import { session } from "../session.js";
import { poll } from "../ui/feedback.js";
import { actions, badge, card, link, muted, personLink } from "../ui/widgets.js";
import { ActivityFilters } from "./activity-filters.js";
import { activityTable, when } from "./activity-table.js";
import { addEntryButton, strikeButton } from "./corrections.js";

const POLL_MS = 2000;

/** `columns` come before those that every list of arrivals has. */
export function arrivalsTable({ columns = {}, query, ...options }) {
  const table = activityTable({
    ...options,
    path: "arrivals",
    query: () => ({ ...query(), include_struck: true }),
    columns: {
      ...columns,
      When: (arrival) => h(arrival.struck_reason ? "s" : "span", {}, when(arrival)),
      Door: ({ door, direction, added_reason, struck_reason }) => [
        door ?? "Added by hand",
        direction && [" ", badge(capitalised(direction))],
        added_reason && muted(added_reason),
        struck_reason && muted(`Struck: ${struck_reason}`),
      ],
      "": (arrival) => actions(strikeButton(arrival, () => table.refresh())),
    },
  });
  return table;
}

export function arrivalsView({ signal }) {
  const reload = () => arrivals.reload();
  const filters = new ActivityFilters({ screen: "arrivals", onchange: reload, signal });
  const arrivals = arrivalsTable({
    columns: { Person: personLink },
    query: () => filters.query,
    empty: () => (filters.isSet ? "No arrival fits these filters." : firstSteps()),
    signal,
  });
  poll(signal, POLL_MS, () => arrivals.refresh());
  const purpose = "People appear here as a door recognises them.";
  const tools = [addEntryButton(reload, signal), filters.csvButton("arrivals")];
  return card({ title: "Arrivals", purpose, tools }, filters.element, arrivals.element);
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
