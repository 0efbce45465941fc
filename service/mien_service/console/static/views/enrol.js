import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { enrol } from "../enrolment.js";
import { count, listed } from "../format.js";
import { session } from "../session.js";
import { agreed } from "../ui/dialogs.js";
import { attempt, errorBox, statusBox } from "../ui/feedback.js";
import { form, submitButton } from "../ui/forms.js";
import { actions, button, card, columns, notice, paragraph, stack } from "../ui/widgets.js";
import { photoFault } from "../words.js";
import { EnrolledName, standing } from "./enrol-name.js";
import { WaitingPhotos } from "./enrol-photos.js";
import { checkDates, dateFields, textFields } from "./person-fields.js";

/** With an `id`, the form starts with that person's name. */
export function enrolView({ signal, id, protect }) {
  const outcome = statusBox();
  const dates = h("details", {}, h("summary", {}, "Dates"), stack(dateFields()));
  const ofNewcomer = stack(textFields({}, signal), dates);
  const name = new EnrolledName((isTaken) => (ofNewcomer.hidden = isTaken), signal);
  const waiting = new WaitingPhotos(() => (name.knownAs = waiting.knownAs), signal);
  const read = (id) => inCollection("GET", `subjects/${id}`, { signal });

  function unsent() {
    const { length } = waiting.photos;
    return length > 0 && `${count(length, "photo")} will be lost without being enrolled.`;
  }
  function startOver(photos) {
    waiting.startAgain(photos);
    details.reset();
    name.value = "";
    name.field.control.focus({ preventScroll: true });
  }
  async function clear() {
    if (unsent() && !(await agreed("Start again?", unsent(), "Start again"))) return;
    startOver(waiting.photos);
  }

  async function submit(values) {
    fill(outcome);
    await waiting.settle();
    const [{ photos }, holder] = [waiting, await name.holder()];
    if (holder && photos.length === 0)
      throw new Error("Add a photo first, from the webcam or a file.");
    if (!holder) checkDates(values);
    if (photos.length === 0 && !(await agreedToNoPhoto(name))) return;
    if (name.others.length > 0 && !(await agreedToTwin(name))) return;
    const fields = holder ? { subject: holder.subject, subject_id: holder.subject_id } : values;
    const store = photos.length > 0 ? enrolOrForce : create;
    const { id, verdicts } = await store(fields, photos, signal);
    if (!id) {
      for (const [index, photo] of photos.entries()) waiting.judge(photo, verdicts[index]);
      throw new Error(`Nothing was enrolled. ${photoFault(verdicts[0]).advice}`);
    }
    // Nothing of this person may stay in the form, where it would be stored on the next.
    startOver(photos);
    fill(outcome, report(await read(id), photos, verdicts)).scrollIntoView({ block: "nearest" });
  }

  const details = form(submit, {}, [
    name.field,
    name.aboutName,
    ofNewcomer,
    errorBox(),
    actions(submitButton("Enrol"), button("Start again", clear)),
  ]);

  protect(unsent);
  if (id) attempt(async () => (name.value = (await read(id)).subject));
  const purpose = "The webcam guides the person, and takes three by itself.";
  const photos = card({ title: "Photos", purpose }, name.aboutFace, waiting.element);
  return [outcome, columns(photos, card({ title: "Details" }, details))];
}

const agreedToTwin = ({ value, others }) =>
  agreed(
    `Enrol this face as ${value} too?`,
    `It is already enrolled as ${listed(others)}. ` +
      "If that is the same person, doors will recognise neither name.",
    "Enrol all the same",
  );

const agreedToNoPhoto = ({ value }) =>
  agreed(
    `Add ${value} without a photo?`,
    "No door will recognise them, but their arrivals can be entered by hand.",
    "Add them",
    "primary",
  );

async function create(json, _, signal) {
  const { subject_id: id } = await inCollection("POST", "subjects", { json, signal });
  return { id, verdicts: [] };
}

/** An administrator may vouch for somebody whose appearance has changed. */
async function enrolOrForce(fields, photos, signal) {
  const result = await enrol(fields, photos, signal);
  const isDoubted = !result.id && result.verdicts.some(({ code }) => code === "other_person");
  if (!isDoubted || !session.may("admin")) return result;
  const doubt = "These photos look unlike their others. For somebody else, use another name.";
  const vouches = await agreed(`Is this really ${fields.subject}?`, doubt, "Yes, add the photos");
  return vouches ? enrol({ ...fields, force: true }, photos, signal) : result;
}

function report(person, photos, verdicts) {
  const isBarred = person.disabled || person.suspended;
  const leftOut = (verdict, index) =>
    verdict.code && `${photos[index].file.name} was left out. ${photoFault(verdict).advice}`;
  const warnings = [
    isBarred && "No door recognises them at present. Their page says why.",
    ...verdicts.map(leftOut),
  ].filter(Boolean);
  return notice(warnings.length > 0 ? "warn" : "good", [
    standing(person, "is enrolled"),
    warnings.map((text) => paragraph(text)),
  ]);
}
