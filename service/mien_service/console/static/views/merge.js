// Making one person of two records.

import { inCollection } from "../api.js";
import { count, nameOf } from "../format.js";
import { session } from "../session.js";
import { agreed, ask } from "../ui/dialogs.js";
import { toast } from "../ui/feedback.js";
import { personPicker } from "../ui/person-picker.js";
import { muted } from "../ui/widgets.js";

/** Refusals that an administrator may overrule. */
const OBJECTIONS = {
  other_person: () => "Their photos seem to show two different people.",
  would_lift_restriction: (from, into) =>
    `${from} is disabled or has dates that ${into} lacks, and these would be lost.`,
};

/** Two records of one person often have one display name. */
export const fullName = (person) =>
  person.label ? `${person.label} (${person.subject})` : person.subject;

/** Resolves to the person who remains, or to null if the user thinks better of it. */
export async function merge(from, into) {
  const [gone, kept] = [fullName(from), fullName(into)];
  const question = `Merge ${gone} into ${kept}?`;
  const consequence =
    `${count(from.photos, "photo")} and every arrival move to ${kept}, and ${gone} is removed. ` +
    "This cannot be undone.";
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
