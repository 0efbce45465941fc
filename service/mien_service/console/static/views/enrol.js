import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { enrol } from "../enrolment.js";
import { count, listed } from "../format.js";
import { session } from "../session.js";
import { latest } from "../tasks.js";
import { agreed } from "../ui/dialogs.js";
import { attempt, errorBox, statusBox } from "../ui/feedback.js";
import { form, submitButton } from "../ui/forms.js";
import { actions, button, card, notice } from "../ui/widgets.js";
import { photoFault } from "../words.js";
import { WaitingPhotos } from "./enrol-photos.js";
import { statusBadges } from "./people.js";
import { checkPeriod, dateFields, nameField, personFields, textFields } from "./person-fields.js";

/** With an `id`, the form starts with that person's name. */
export function enrolView({ signal, id, protect }) {
  const [outcome, aboutFace, aboutName] = [statusBox(), statusBox(), statusBox()];
  const waiting = new WaitingPhotos(showKnownFaces, signal);
  const otherNames = () => waiting.knownAs.filter((known) => known !== name.value.trim());

  const lookUpName = latest(signal, async (current) => {
    fill(aboutName);
    showKnownFaces();
    const typed = name.value.trim();
    fill(aboutName, (await peopleCalled(typed, current)).map((person) => namesake(person, typed, setName)));
  });
  function setName(text) {
    name.value = text;
    return attempt(lookUpName);
  }
  function showKnownFaces() {
    fill(aboutFace, otherNames().map((known) =>
      notice("warn", h("p", {}, "This face is already enrolled as ", h("strong", {}, known), "."),
        button("Add the photos to them", () => setName(known), { class: "small" }))));
  }
  function startOver(photos) {
    for (const photo of photos) waiting.remove(photo);
    details.reset();
    setName("");
    name.focus({ preventScroll: true });
  }
  async function clear() {
    const { photos } = waiting;
    const loss = `${count(photos.length, "photo")} will be dropped without being enrolled.`;
    if (photos.length === 0 || await agreed("Start again?", loss, "Start again")) startOver(photos);
  }

  async function submit(values) {
    await waiting.settle();
    const { photos } = waiting;
    if (photos.length === 0) throw new Error("Add a photo first: use the webcam, or choose a file.");
    checkPeriod(values);
    if (otherNames().length > 0 && !await agreedToTwin(values.subject, otherNames())) return;
    const { id, verdicts } = await enrolOrForce(personFields(values), photos, signal);
    if (!id) {
      photos.forEach((photo, index) => waiting.judge(photo, verdicts[index]));
      throw new Error(`Nothing was enrolled. ${photoFault(verdicts[0]).advice}`);
    }
    // Nothing of this person may stay in the form, where it would be stored on the next.
    startOver(photos);
    fill(outcome, report(await inCollection("GET", `subjects/${id}`, { signal }), photos, verdicts)).scrollIntoView({ block: "nearest" });
  }

  const details = form(submit, {},
    nameField({ oninput: () => attempt(lookUpName) }),
    aboutName,
    textFields(),
    h("details", {}, h("summary", {}, "Dates"), h("div", { class: "stack" }, dateFields())),
    errorBox(),
    actions(submitButton("Enrol"), button("Start again", clear)));
  const name = details.elements.subject;

  protect(() => waiting.photos.length > 0 && `${count(waiting.photos.length, "photo")} will be lost without being enrolled.`);
  if (id) attempt(async () => setName((await inCollection("GET", `subjects/${id}`, { signal })).subject));
  return [
    outcome,
    h("div", { class: "columns" },
      card({ title: "Photos", purpose: "The webcam guides the person, and takes three by itself." }, aboutFace, waiting.element),
      card({ title: "Details" }, details)),
  ];
}

/** Those who have this name but for its case, or only the one who has it exactly. */
async function peopleCalled(name, signal) {
  if (!name) return [];
  const { items } = await inCollection("GET", "subjects", { query: { same_name: name }, signal });
  const exact = items.filter(({ subject }) => subject === name.normalize());
  return exact.length > 0 ? exact : items;
}

function namesake(person, typed, setName) {
  const isExact = person.subject === typed.normalize();
  return notice("warn",
    h("p", {}, pageLink(person), ` is already enrolled, with ${count(person.photos, "photo")}. `, statusBadges(person)),
    isExact
      ? h("p", {}, "These photos will be added to theirs. For somebody else, use another name.")
      : button("Add the photos to them", () => setName(person.subject), { class: "small" }));
}

const agreedToTwin = (name, others) =>
  agreed(`Enrol this face as ${name} too?`,
    `It is already enrolled as ${listed(others)}. If that is the same person, doors will recognise neither name.`,
    "Enrol all the same");

/** An administrator may vouch for somebody whose appearance has changed. */
async function enrolOrForce(fields, photos, signal) {
  const result = await enrol(fields, photos, signal);
  const isDoubted = !result.id && result.verdicts.some(({ code }) => code === "other_person");
  const doubt = `These photos do not look like those of ${fields.subject}. If this is somebody else, cancel and use another name.`;
  const vouches = isDoubted && session.may("admin") && await agreed(`Is this really ${fields.subject}?`, doubt, "Yes, add the photos");
  return vouches ? enrol({ ...fields, force: true }, photos, signal) : result;
}

function report(person, photos, verdicts) {
  const isBarred = person.disabled || person.suspended;
  const refusals = verdicts.flatMap((verdict, index) =>
    verdict.code ? h("p", {}, `${photos[index].file.name} was left out. ${photoFault(verdict).advice}`) : []);
  return notice(isBarred || refusals.length > 0 ? "warn" : "good",
    h("p", {}, pageLink(person), ` is enrolled, with ${count(person.photos, "photo")}. `, statusBadges(person)),
    isBarred && h("p", {}, "No door recognises them at present. Their page says why."),
    refusals);
}

const pageLink = ({ subject, subject_id }) => h("a", { href: `#subjects/${subject_id}`, dir: "auto" }, subject);
