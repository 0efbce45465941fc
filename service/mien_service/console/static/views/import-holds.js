// What an import holds back, and the choices that let it through.

import { fill, h } from "../dom.js";
import { headcount } from "../format.js";
import { stack } from "../ui/widgets.js";
import { heldTable } from "./import-tables.js";

const CHOICES = {
  lift: "Follow the list, and let them in",
  consent: "Take the list's note",
  erased: "Enrol again: they have agreed",
  same: "The same person: keep the name here",
  rename: "The same person: take the list's name",
  separate: "Somebody else: enrol them too",
  "move-photo": "Move the photo to them",
  "no-photo": "Add them without a photo",
};
/** By the first choice that a hold offers. */
const TITLES = {
  lift: "would get access back",
  consent: "consent note was changed by hand",
  erased: "was erased",
  same: "seems to be enrolled under another name",
  separate: "would be enrolled twice",
  "move-photo": "photo is stored under somebody else",
  "no-photo": "has no photo",
};

/** One for each person and set of choices, by a key that is the same from plan to plan. */
export function holdsIn(plan, roster) {
  const holds = new Map();
  for (const { subject, subject_id, held } of plan.people) {
    for (const { detail, choices } of held) {
      const key = JSON.stringify([subject, choices]);
      const { line, details } = roster.people.get(subject);
      const person = { subject, subject_id, line, label: details.label };
      if (!holds.has(key)) holds.set(key, { ...person, choices, details: [] });
      holds.get(key).details.push(detail);
    }
  }
  return holds;
}

export class Holds {
  element = stack();
  #holds = new Map();
  #roster;
  #onchange;

  constructor(roster, onchange) {
    this.#roster = roster;
    this.#onchange = onchange;
  }

  /** What a choice has let through stays in view, so that the choice can be taken back. */
  show(plan) {
    const before = this.#holds;
    const chosen = [...before].filter(([, hold]) => this.#choiceFor(hold));
    this.#holds = new Map([...chosen, ...holdsIn(plan, this.#roster)]);
    const keys = [...this.#holds.keys()];
    if (keys.length !== before.size || keys.some((key) => !before.has(key))) this.#draw();
  }

  #draw() {
    const holds = [...this.#holds.values()].sort((a, b) => a.line - b.line);
    const kinds = new Set(holds.map(({ choices }) => choices[0]));
    fill(
      this.element,
      [...kinds].map((kind) => this.#table(holds.filter(({ choices }) => choices[0] === kind))),
    );
  }

  #table(holds) {
    const [kind] = holds[0].choices;
    if (!kind) return heldTable("Held back: mend the list", holds);
    const forAll = () => {
      const element = this.#picker(holds, `Choice for all ${headcount(holds.length)}`);
      element.addEventListener("change", () => this.#draw());
      return h("label", { class: "for-all" }, h("span", { class: "muted" }, "For all"), element);
    };
    const Choice = (hold) => this.#picker([hold], `Choice for ${hold.subject}`);
    return heldTable(`Held back: ${TITLES[kind]}`, holds, { Choice }, holds.length > 1 && forAll());
  }

  #picker(holds, label) {
    const [{ choices }] = holds;
    const onchange = ({ target: { value } }) => {
      for (const { subject } of holds) {
        const person = this.#roster.people.get(subject);
        person.allow = person.allow.filter((choice) => !choices.includes(choice));
        if (value) person.allow.push(value);
      }
      this.#onchange();
    };
    const option = (value) => {
      const selected = holds.every((hold) => this.#choiceFor(hold) === value);
      return h("option", { value, selected }, CHOICES[value]);
    };
    return h("select", { "aria-label": label, onchange }, [
      h("option", { value: "" }, "Hold back"),
      choices.map(option),
    ]);
  }

  #choiceFor({ subject, choices }) {
    return this.#roster.people.get(subject).allow.find((choice) => choices.includes(choice));
  }
}
