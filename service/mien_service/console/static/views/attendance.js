import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { calendarDay, isoDate, time } from "../format.js";
import { attempt, poll } from "../ui/feedback.js";
import { actions, badge, card, personLink, stack } from "../ui/widgets.js";
import { ActivityFilters } from "./activity-filters.js";
import { activityTable } from "./activity-table.js";
import { addEntryButton, supplyButton } from "./corrections.js";
import { directionsNotice } from "./directions.js";

const POLL_MS = 5000;

export function attendanceView({ signal }) {
  const screen = stack();
  attempt(async () => {
    const { time_zone } = await inCollection("GET", "attendance", { query: { limit: 1 }, signal });
    fill(screen, attendanceCard(isoDate(Date.now(), time_zone), signal));
  });
  return screen;
}

function attendanceCard(today, signal) {
  const reload = () => days.reload();
  const filters = new ActivityFilters({
    screen: "attendance",
    onchange: reload,
    signal,
    since: today,
  });
  const supply = (verb, person, direction) =>
    supplyButton(verb, { person, direction, past: true }, () => days.refresh(), signal);
  const days = activityTable({
    path: "attendance",
    query: () => filters.query,
    columns: {
      Person: personLink,
      Day: (row) => calendarDay(row.day),
      Times: (row) => (row.stays.length > 0 ? stays(row) : sightings(row)),
      Hours: ({ hours }) => hours?.toFixed(2),
      Arrivals: ({ arrivals }) => arrivals,
      "": (row) =>
        actions(
          row.missing_entry && supply("Add the entry", row, "in"),
          row.missing_exit && supply("Add the exit", row, "out"),
        ),
    },
    empty: () => "Nobody arrived in this period.",
    signal,
  });
  poll(signal, POLL_MS, () => days.refresh());
  const purpose = "Time inside, without breaks. A night shift counts on the day that it began.";
  const tools = [addEntryButton(reload, signal), filters.csvButton("attendance")];
  return card({ title: "Attendance", purpose, tools }, [
    directionsNotice("the doors cannot count hours", signal),
    filters.element,
    days.element,
  ]);
}

/** A time on a later day than its row's says so. */
const clock = (moment, { day, zone }) =>
  time(moment, zone) + (isoDate(moment, zone) > day ? " next day" : "");

const stays = (row) =>
  row.stays.map(({ entered_at, left_at }, index) => {
    const isOpen = row.inside && index === row.stays.length - 1;
    const noExit = isOpen ? badge("Inside", "good") : badge("No exit", "warn");
    return h("div", { class: "stay" }, [
      entered_at ? clock(entered_at, row) : badge("No entry", "warn"),
      " – ",
      left_at ? clock(left_at, row) : noExit,
    ]);
  });

const sightings = (row) =>
  row.first === row.last
    ? `Seen at ${clock(row.first, row)}`
    : `First seen at ${clock(row.first, row)}, last at ${clock(row.last, row)}`;
