// The plan of an import, which is always shown first, and what came of it.

import { fill } from "../dom.js";
import { headcount, listed } from "../format.js";
import { session } from "../session.js";
import { latest } from "../tasks.js";
import { agreed } from "../ui/dialogs.js";
import { attempt, errorBox, statusBox } from "../ui/feedback.js";
import { checkbox } from "../ui/forms.js";
import { button, card, notice, paragraph, stack } from "../ui/widgets.js";
import { explain } from "../words.js";
import { Holds, holdsIn } from "./import-holds.js";
import { changesTable, heldTable, missingTable, problemsTable } from "./import-tables.js";

/** `start` gets the fields for /imports. `notes` are about the files, and go first. */
export function planCard({ roster, plan, notes, start, signal }) {
  const [errors, summary, tables] = [errorBox(), statusBox(), stack()];
  const sync = checkbox("Disable them", { name: "sync", onchange: () => sumUp() });
  const compare = latest(signal, async (current) => {
    const fresh = await roster.compare({ dry_run: true });
    current.throwIfAborted();
    const isSame = JSON.stringify(fresh) === JSON.stringify(plan);
    plan = fresh;
    if (!isSame) draw();
    return isSame;
  });
  const holds = new Holds(roster, () => attempt(compare, errors));
  const disables = () => sync.control.checked && plan.missing.length > 0;

  function sumUp() {
    const totals = tally(plan.people.map(({ status }) => status));
    const fate = disables() ? "will be disabled" : "will stay enabled";
    const { length } = plan.missing;
    fill(summary, [
      paragraph(totals, length > 0 && ` ${headcount(length)} not on the list ${fate}.`),
    ]);
  }
  function draw() {
    sumUp();
    holds.show(plan);
    const busy = plan.people.filter(({ status }) => status === "new" || status === "changed");
    fill(tables, [
      missingTable(plan.missing, sync),
      changesTable(busy, roster),
      problemsTable(roster.problems),
    ]);
  }
  async function begin() {
    fill(errors);
    if (!(await compare())) return fill(errors, "The plan has just changed. Look at it again.");
    const isMany = disables() && plan.many_missing;
    if (isMany && !(await agreedToMany(plan))) return;
    await start({ sync: disables(), allow: isMany ? "many-missing" : null });
  }

  draw();
  const purpose = `${headcount(plan.people.length)} for the collection ${session.collection}. Nothing has been changed yet.`;
  const tools = button("Import", begin, { class: "primary" });
  return card({ title: "Plan", purpose, tools }, errors, summary, notes, holds.element, tables);
}

/** `last` is the plan as it stood afterwards, and `accepted` those who got a photo. */
export function outcomeCard({ roster, plan, last, accepted, sync, failure, again }) {
  const statuses = plan.people.map(({ subject, status, changes, new_photos }, index) => {
    if (new_photos.length === 0 || accepted.has(subject)) return status;
    if (status === "changed" && changes.length > 0) return status;
    return last.people[index].held.length > 0 ? "held" : "failed";
  });
  const holds = [...holdsIn(last, roster).values()];
  const { length: missing } = plan.missing;
  const isFlawless = !failure && holds.length === 0 && roster.problems.length === 0;
  const tools = !isFlawless && button("Show the plan again", again);
  return card({ title: failure ? "Stopped" : "Imported", tools }, [
    notice(isFlawless ? "good" : "warn", [
      paragraph(`${headcount(statuses.length)}: `, tally(statuses)),
      missing > 0 &&
        paragraph(
          `Not on the list: ${headcount(missing)}, ${sync ? "now disabled" : "still enabled"}.`,
        ),
      failure && failure.name !== "AbortError" && paragraph(explain(failure)),
      failure && paragraph("Show the plan again to go on. No photo is enrolled twice."),
    ]),
    heldTable("Held back", holds),
    problemsTable(roster.problems),
  ]);
}

const STATUSES = {
  new: "new",
  changed: "changed",
  unchanged: "unchanged",
  held: "held back",
  failed: "without their new photos",
};

function tally(statuses) {
  const parts = Object.entries(STATUSES).flatMap(([status, words]) => {
    const { length } = statuses.filter((each) => each === status);
    return length > 0 ? `${length.toLocaleString()} ${words}` : [];
  });
  return parts.length > 0 ? `${listed(parts)}.` : "Nobody was found.";
}

const agreedToMany = ({ missing, enabled }) =>
  agreed(
    `Disable ${missing.length.toLocaleString()} of ${headcount(enabled)}?`,
    "That is unusually many. Check that the list is whole, and is the one for this collection.",
    "Disable them",
  );
