// How a person has fared at the doors, for when they say that they are never recognised.

import { inCollection } from "../api.js";
import { fill } from "../dom.js";
import { session } from "../session.js";
import { PagedTable } from "../ui/table.js";
import { card, link, notice, stack, strong } from "../ui/widgets.js";
import { REASONS } from "../words.js";
import { ARRIVAL_COLUMNS } from "./arrivals.js";
import { ATTEMPT_COLUMNS, readAttempts } from "./attempts.js";

const ROWS = 5;
/** One stranger in ten scores this much, so a lower score says nothing about who it was. */
const TELLING_SCORE = 1;

export const historyCards = (person, signal) => [
  session.may("admin") && attemptsCard(person, signal),
  session.may("arrivals") && arrivalsCard(person, signal),
];

function attemptsCard({ subject_id }, signal) {
  const finding = stack();
  const attempts = new PagedTable({
    columns: ATTEMPT_COLUMNS,
    read: async (page, signal) => {
      const reply = await readAttempts({ nearest_id: subject_id, ...page }, signal);
      if (!page.after) fill(finding, commonestCause(reply.items));
      return reply;
    },
    empty: () => [
      "None lately. If they were turned away, look for “No face seen” among all ",
      link("attempts", "failed attempts"),
      ".",
    ],
    pageSize: 2 * ROWS,
    signal,
  });
  attempts.reload();
  const purpose =
    "Visits that looked more like them than like anybody else. A score near 0 was probably a stranger.";
  return card({ title: "Failed attempts", purpose }, finding, attempts.element);
}

function commonestCause(attempts) {
  const telling = attempts.filter(
    ({ score, reason }) => score >= TELLING_SCORE || reason === "poor_photo",
  );
  const [commonest] = [...Map.groupBy(telling, ({ reason }) => reason)].sort(
    ([, a], [, b]) => b.length - a.length,
  );
  const cause = REASONS[commonest?.[0]];
  return (
    cause && notice("warn", strong(`Most often: ${cause.title.toLowerCase()}. `), cause.remedy)
  );
}

function arrivalsCard({ subject_id }, signal) {
  const arrivals = new PagedTable({
    columns: ARRIVAL_COLUMNS,
    read: (page, signal) =>
      inCollection("GET", "arrivals", { query: { subject_id, ...page }, signal }),
    empty: () => "No door has recognised them yet.",
    pageSize: ROWS,
    signal,
  });
  arrivals.reload();
  return card({ title: "Arrivals" }, arrivals.element);
}
