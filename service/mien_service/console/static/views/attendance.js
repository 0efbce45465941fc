import { inCollection } from "../api.js";
import { day, spaced, startOf, time, ZONE } from "../format.js";
import { PagedTable } from "../ui/table.js";
import { card, personLink } from "../ui/widgets.js";
import { ActivityFilters } from "./activity-filters.js";

const COLUMNS = {
  Person: personLink,
  Day: (row) => day(startOf(row.day)),
  First: ({ first }) => time(first),
  Last: ({ last }) => time(last),
  Hours: ({ hours }) => hours.toFixed(1),
  Arrivals: ({ arrivals }) => arrivals,
};

export function attendanceView({ signal }) {
  const filters = new ActivityFilters({ onchange: () => days.reload(), signal, since: Date.now() });
  const days = new PagedTable({
    columns: COLUMNS,
    read: (page, signal) =>
      inCollection("GET", "attendance", { query: { ...filters.query, ...page, tz: ZONE }, signal }),
    empty: () => "Nobody arrived in this period.",
    signal,
  });
  days.reload();
  const purpose = `Each person's first and last arrival of each day, in ${spaced(ZONE)} time.`;
  return card(
    { title: "Attendance", purpose, tools: filters.csvButton("attendance") },
    filters.element,
    days.element,
  );
}
