// The name that is being enrolled, with warnings when it or the face is enrolled already.

import { inCollection } from "../api.js";
import { fill } from "../dom.js";
import { count } from "../format.js";
import { latest } from "../tasks.js";
import { attempt, statusBox } from "../ui/feedback.js";
import { button, link, notice, paragraph, strong } from "../ui/widgets.js";
import { statusBadges } from "./people.js";
import { nameField } from "./person-fields.js";

export class EnrolledName {
  field = nameField({ oninput: () => this.#check() });
  aboutName = statusBox();
  aboutFace = statusBox();
  #knownAs = [];
  #lookUp;
  #onchange;
  #signal;
  /** Who had this name when it was typed, if anybody. The photos are for them. */
  #holder = null;

  /** `onchange` gets whether somebody has the name. */
  constructor(onchange, signal) {
    this.#onchange = onchange;
    this.#signal = signal;
    this.#lookUp = latest(signal, peopleCalled);
  }

  get value() {
    return this.field.control.value.trim().normalize();
  }

  set value(text) {
    this.field.control.value = text;
    this.#check();
  }

  /** The names under which the waiting photos' faces are enrolled. */
  set knownAs(names) {
    this.#knownAs = names;
    this.#warnOfFaces();
  }

  /** Those of them that are not this name. */
  get others() {
    return this.#knownAs.filter((known) => known !== this.value);
  }

  /** Resolves to the person who gets the photos, though they were renamed meanwhile, or to null. */
  async holder() {
    const signal = this.#signal;
    if (!this.#holder) return this.#withThisName(await peopleCalled(signal, this.value));
    const person = await inCollection("GET", `subjects/${this.#holder.subject_id}`, { signal });
    const { subject: former } = this.#holder;
    this.#knownAs = this.#knownAs.map((known) => (known === former ? person.subject : known));
    this.field.control.value = person.subject;
    this.#holder = person;
    return person;
  }

  #withThisName(people) {
    return people.find(({ subject }) => subject === this.value) ?? null;
  }

  #check() {
    this.#holder = null;
    this.#onchange(false);
    this.#warnOfFaces();
    fill(this.aboutName);
    attempt(async () => {
      const people = await this.#lookUp(this.value);
      this.#holder = this.#withThisName(people);
      this.#onchange(this.#holder !== null);
      fill(
        this.aboutName,
        people.map((person) => this.#namesake(person)),
      );
    });
  }

  #warnOfFaces() {
    const warning = (known) =>
      notice("warn", [
        paragraph("This face is already enrolled as ", strong(known), "."),
        this.#offer(known),
      ]);
    fill(this.aboutFace, this.others.map(warning));
  }

  #namesake(person) {
    const next =
      person.subject === this.value
        ? paragraph("Only the photos are added. For somebody else, use another name.")
        : this.#offer(person.subject);
    return notice("warn", standing(person, "is already enrolled"), next);
  }

  #offer(name) {
    return button("Add the photos to them", () => (this.value = name), { class: "small" });
  }
}

/** A sentence such as "Ada is enrolled, with 3 photos.", which leads to their page. */
export const standing = (person, verb) =>
  paragraph(
    link(`subjects/${person.subject_id}`, person.subject),
    ` ${verb}, with ${count(person.photos, "photo")}. `,
    statusBadges(person),
  );

/** Those who have this name but for its case, or only the one who has it exactly. */
async function peopleCalled(signal, name) {
  if (!name) return [];
  const { items } = await inCollection("GET", "subjects", { query: { same_name: name }, signal });
  const exact = items.filter(({ subject }) => subject === name);
  return exact.length > 0 ? exact : items;
}
