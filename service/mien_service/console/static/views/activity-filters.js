// The period, door and person that an Activity screen shows.

import { download, inCollection } from "../api.js";
import { h } from "../dom.js";
import { isoDate } from "../format.js";
import { session } from "../session.js";
import { attempt } from "../ui/feedback.js";
import { choice, dateFilter, option } from "../ui/forms.js";
import { personPicker } from "../ui/person-picker.js";
import { csvButton } from "../ui/widgets.js";

/** By screen and collection, so that coming back shows the same list. */
const remembered = new Map();

export class ActivityFilters {
  #chosen;
  #personFilter;

  /** `personFilter` is the list's name for a subject's id. `since` is the first day at first. */
  constructor({ screen, onchange, signal, since = "", personFilter = "subject_id" }) {
    const place = `${screen}/${session.collection}`;
    this.#chosen = remembered.get(place) ?? { since, until: "", door: "", text: "", person: null };
    this.#personFilter = personFilter;
    const choose = (change) => {
      remembered.set(place, Object.assign(this.#chosen, change));
      onchange();
    };
    const date = (label, name) =>
      dateFilter(label, this.#chosen[name], (value) => choose({ [name]: value }));
    const { door, text, person } = this.#chosen;
    const doors = choice(
      "Door",
      { value: door, onchange: ({ target }) => choose({ door: target.value }) },
      [["", "All doors"], ...(door ? [door] : [])],
    );
    this.element = h("div", { class: "fields filters" }, [
      date("From", "since"),
      date("To", "until"),
      doors,
      personPicker("Person", (person) => choose({ person }), {
        signal,
        person,
        text,
        ontype: (text) => choose({ text, person: null }),
      }),
    ]);
    attempt(() => listDoors(doors.control, signal));
  }

  get query() {
    const { since, until, door, text, person } = this.#chosen;
    const who = person ? { [this.#personFilter]: person.subject_id } : { search: text };
    return { since, until, door, ...who };
  }

  get isSet() {
    return Object.values(this.query).some(Boolean);
  }

  /** A button that saves every page of the filtered list. */
  csvButton(path) {
    const save = () => {
      const { since, until } = this.#chosen;
      const period = [since, until || isoDate(Date.now())].filter(Boolean).join(" to ");
      return download(`${path} ${period}.csv`, path, {
        ...this.query,
        collection: session.collection,
        format: "csv",
      });
    };
    return csvButton(save);
  }
}

async function listDoors(select, signal) {
  const { items } = await inCollection("GET", "doors", { signal });
  const names = items.map(({ name }) => name).filter((name) => name !== select.value);
  select.append(...names.map((name) => option(name)));
}
