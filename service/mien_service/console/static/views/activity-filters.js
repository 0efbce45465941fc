// The period, door and person that an Activity screen shows.

import { download, inCollection } from "../api.js";
import { h } from "../dom.js";
import { endOf, isoDate, startOf, ZONE } from "../format.js";
import { icon } from "../icons.js";
import { session } from "../session.js";
import { attempt } from "../ui/feedback.js";
import { choice, DATE, field } from "../ui/forms.js";
import { personPicker } from "../ui/person-picker.js";
import { button } from "../ui/widgets.js";
import { doorNames } from "./doors.js";

export class ActivityFilters {
  #since;
  #until;
  #door;
  #person = {};

  /** `personFilter` is the list's name for a subject's id. `since` is the first day's moment. */
  constructor({ onchange, signal, since = null, personFilter = "subject_id" }) {
    const date = (label, value) =>
      field(label, {
        ...DATE,
        value,
        onchange: ({ target }) => target.validity.valid && onchange(),
      });
    const choose = (person) => {
      this.#person = { [personFilter]: person?.subject_id };
      onchange();
    };
    const type = ({ target }) => {
      this.#person = { subject: target.value.trim() };
      onchange();
    };
    const fields = [
      date("From", since && isoDate(since)),
      date("To"),
      choice("Door", { onchange }, [["", "All doors"]]),
      // A key that may not list people can still ask for one by their exact name.
      session.may("enrol")
        ? personPicker("Person", choose, { signal })
        : field("Name or staff number", { type: "search", maxlength: 200, onchange: type }),
    ];
    [this.#since, this.#until, this.#door] = fields.map(({ control }) => control);
    this.element = h("div", { class: "fields filters" }, fields);
    attempt(() => this.#listDoors(signal));
  }

  get query() {
    return {
      since: startOf(this.#since.value),
      until: endOf(this.#until.value),
      door: this.#door.value,
      ...this.#person,
    };
  }

  get isSet() {
    return Object.values(this.query).some(Boolean);
  }

  /** A button that saves every page of the filtered list, with local times. */
  csvButton(path) {
    const save = () => {
      const period = [this.#since.value, this.#until.value || isoDate(Date.now())].filter(Boolean);
      return download(`${path} ${period.join(" to ")}.csv`, path, {
        ...this.query,
        tz: ZONE,
        format: "csv",
      });
    };
    return button([icon("download"), "Download CSV"], save);
  }

  async #listDoors(signal) {
    const { items } = await inCollection("GET", "doors", { signal });
    // That list lacks a door that has never recognised anybody, whose attempts matter most.
    const keys = session.managesServer ? await doorNames(signal) : [];
    const names = [...new Set([...items.map(({ door }) => door), ...keys])].sort();
    this.#door.append(...names.map((name) => h("option", { value: name }, name)));
  }
}
