// How a person has fared at the doors, for when they say that they are never let in.

import { fill } from "../dom.js";
import { session } from "../session.js";
import { card, link, notice, stack, strong } from "../ui/widgets.js";
import { REASONS } from "../words.js";
import { arrivalsTable } from "./arrivals.js";
import { attemptsTable } from "./attempts.js";
import { addEntryButton } from "./corrections.js";

const ROWS = 5;

export const historyCards = (person, signal) => [
  session.may("admin") && attemptsCard(person, signal),
  session.may("arrivals") && arrivalsCard(person, signal),
];

function attemptsCard({ subject_id }, signal) {
  const finding = stack();
  const attempts = attemptsTable({
    query: () => ({ nearest_id: subject_id }),
    onread: (items) => fill(finding, commonestCause(items)),
    empty: () => [
      "None lately. If they were turned away, look for “Nobody” at that time among all ",
      link("attempts", "failed attempts"),
      ".",
    ],
    pageSize: 2 * ROWS,
    signal,
  });
  const purpose = "Visits that looked like them, and that a door did not accept.";
  return card({ title: "Failed attempts", purpose }, finding, attempts.element);
}

function commonestCause(attempts) {
  const [commonest] = [...Map.groupBy(attempts, ({ reason }) => reason)].sort(
    ([, a], [, b]) => b.length - a.length,
  );
  const cause = REASONS[commonest?.[0]];
  return (
    cause && notice("warn", strong(`Most often: ${cause.title.toLowerCase()}. `), cause.remedy)
  );
}

function arrivalsCard(person, signal) {
  const arrivals = arrivalsTable({
    query: () => ({ subject_id: person.subject_id }),
    empty: () => "No door has recognised them yet.",
    pageSize: ROWS,
    signal,
  });
  const tools = addEntryButton(() => arrivals.reload(), signal, person);
  return card({ title: "Arrivals", tools }, arrivals.element);
}
