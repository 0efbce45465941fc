// Entries that an administrator adds or strikes.

import { inCollection } from "../api.js";
import { dayAndTime, nameOf } from "../format.js";
import { icon } from "../icons.js";
import { session } from "../session.js";
import { ask } from "../ui/dialogs.js";
import { toast } from "../ui/feedback.js";
import { choice, field, fieldRow } from "../ui/forms.js";
import { personPicker } from "../ui/person-picker.js";
import { button, paragraph, rowButton } from "../ui/widgets.js";

const DIRECTIONS = [
  ["in", "Came in"],
  ["out", "Went out"],
  ["", "Was seen"],
];

const reasonField = (placeholder) =>
  field("Reason", { name: "reason", required: true, maxlength: 200, placeholder });

/** `ondone` runs after each of these buttons has changed something. */
export const addEntryButton = (ondone, signal, person) =>
  session.may("admin") &&
  button([icon("add"), "Add an entry"], () => addEntry({ person }, ondone, signal));

/** With `past`, the time has to be given: it would otherwise be now. */
export const supplyButton = (verb, entry, ondone, signal) =>
  session.may("admin") &&
  rowButton(verb, `for ${nameOf(entry.person)}`, () => addEntry(entry, ondone, signal));

export const strikeButton = (arrival, ondone) =>
  session.may("admin") &&
  !arrival.struck_reason &&
  rowButton("Strike", nameOf(arrival), () => strike(arrival, ondone));

async function addEntry({ person = null, direction = "in", past = false }, ondone, signal) {
  const submit = (values) => {
    if (!person) throw new Error("Type a name, and choose the person from the list.");
    return inCollection("POST", "arrivals", { json: { ...values, subject_id: person.subject_id } });
  };
  const added = await ask({ title: "Add an entry", verb: "Add", submit }, [
    personPicker("Who", (picked) => (person = picked), { signal, person }),
    fieldRow(
      choice("What", { name: "direction", value: direction }, DIRECTIONS),
      field(
        "When",
        { name: "time", type: "datetime-local", required: past },
        `In the collection's time zone.${past ? "" : " Leave it empty for now."}`,
      ),
    ),
    reasonField("Such as: signed the book at the desk"),
  ]);
  if (!added) return;
  toast(`The entry for ${nameOf(added)} was added.`);
  await ondone();
}

async function strike(arrival, ondone) {
  const submit = (json) => inCollection("POST", `arrivals/${arrival.id}/strike`, { json });
  const struck = await ask({ title: "Strike this arrival?", verb: "Strike", submit }, [
    paragraph(
      `${nameOf(arrival)}: ${dayAndTime(arrival.created_at, arrival.zone)}. `,
      "It stays in this list, and counts for neither attendance nor the roll call.",
    ),
    reasonField("Such as: only walked past the camera"),
  ]);
  if (struck) await ondone();
}
