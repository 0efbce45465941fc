// Making one person of two records.

import { inCollection } from "../api.js";
import { count, hasPassed, listed, nameOf } from "../format.js";
import { session } from "../session.js";
import { agreed, ask } from "../ui/dialogs.js";
import { toast } from "../ui/feedback.js";
import { personPicker } from "../ui/person-picker.js";
import { muted } from "../ui/widgets.js";
import { dayOf } from "./person-fields.js";

/** Refusals that an administrator may overrule. */
const OBJECTIONS = {
  other_person: () => "Their photos seem to show two different people.",
  would_lift_restriction: (from, into) =>
    `${from} is disabled, or has stricter dates or fewer groups than ${into}, and would gain access.`,
};

/** Two records of one person often have one display name. */
export const fullName = (person) =>
  person.label ? `${person.label} (${person.subject})` : person.subject;

/** Resolves to the person who remains, or to null if the user thinks better of it. */
export async function merge(...both) {
  const read = ({ subject_id }) => inCollection("GET", `subjects/${subject_id}`);
  const [from, into] = await Promise.all(both.map(read));
  const [gone, kept] = [fullName(from), fullName(into)];
  const question = `Merge ${gone} into ${kept}?`;
  const consequence =
    `${count(from.photos, "photo")} and every arrival move to ${kept}, and ${gone} is removed. ` +
    [...losses(from, into), "This cannot be undone."].join(" ");
  const send = (force) =>
    inCollection("POST", `subjects/${from.subject_id}/merge`, {
      json: { into: into.subject_id, force },
    });
  const overrule = async (problem) => {
    const objection = OBJECTIONS[problem.code]?.(gone, kept);
    if (!objection) throw problem;
    if (!session.may("admin"))
      throw new Error(`${objection} Only an administrator can merge them.`);
    return (await agreed(question, objection, "Merge all the same")) ? send(true) : null;
  };
  if (!(await agreed(question, consequence, "Merge"))) return null;
  const remaining = await send(false).catch(overrule);
  if (remaining) toast(`${gone} was merged into ${kept}.`);
  return remaining;
}

/** What the person would lose by living on in the record `into`, as sentences. */
function losses(from, into) {
  const [name, on] = [fullName(into), (field) => dayOf(into, field)];
  const hasEnded = hasPassed(into.valid_until);
  const kept = into.groups.map((group) => group.toLowerCase());
  const groups = from.groups.filter((group) => !kept.includes(group.toLowerCase()));
  return [
    into.disabled && `${name} is disabled, so no door will let them in.`,
    hasEnded && `${name} ended on ${on("valid_until")}, so no door will let them in.`,
    !hasEnded && into.suspended && `No door will let them in before ${on("valid_from")}.`,
    !hasEnded && into.valid_until && `Their last day will be ${on("valid_until")}.`,
    into.expires_at && `They will be erased on ${on("expires_at")}.`,
    groups.length > 0 && `They will no longer be in ${listed(groups)}.`,
  ].filter(Boolean);
}

export async function chooseAndMerge(from, signal) {
  let chosen = null;
  const submit = () => {
    if (!chosen) throw new Error("Type a name, then choose the person from the list.");
    return chosen;
  };
  const into = await ask({ title: `Merge ${nameOf(from)}`, verb: "Continue", submit }, [
    muted("If this person is enrolled twice, choose the record to keep."),
    personPicker("Merge into", (person) => (chosen = person), { signal, except: from.subject_id }),
  ]);
  return into && merge(from, into);
}
