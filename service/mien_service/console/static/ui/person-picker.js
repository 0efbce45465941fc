// Finding one person among any number, by typing a part of their name.

import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { nameOf } from "../format.js";
import { session } from "../session.js";
import { latest } from "../tasks.js";
import { attempt } from "./feedback.js";
import { field } from "./forms.js";
import { button, muted } from "./widgets.js";

const SUGGESTIONS = 6;

/**
 * `onpick` gets the subject, or null when the text changes, and `ontype` gets that text.
 * It starts with `person` or `text`. `except` is an id to leave out.
 */
export function personPicker(
  label,
  onpick,
  { signal, except = null, person = null, text = null, ontype = null },
) {
  const list = h("div", { class: "suggestions" });
  let chosen = person;

  const pick = (person) => {
    if (person) input.value = nameOf(person);
    fill(list);
    input.focus();
    if (person === chosen) return;
    chosen = person;
    onpick(person);
  };
  const suggestion = (person) =>
    button([nameOf(person), person.label && h("span", { class: "muted" }, person.subject)], () =>
      pick(person),
    );
  const suggest = latest(signal, async (current) => {
    const search = input.value.trim();
    if (chosen) pick(null);
    ontype?.(search);
    if (!search || !session.may("enrol")) return fill(list);
    const query = { search, order: "label", limit: SUGGESTIONS };
    const { items } = await inCollection("GET", "subjects", { query, signal: current });
    const others = items.filter(({ subject_id }) => subject_id !== except);
    fill(list, others.length > 0 ? others.map(suggestion) : muted("Nobody has such a name."));
  });

  const onkeydown = (event) => {
    const first = list.querySelector("button");
    if (event.key !== "Enter" || !first) return;
    event.preventDefault();
    first.click();
  };
  const search = field(label, {
    type: "search",
    maxlength: 200,
    placeholder: "Type a name",
    value: person ? nameOf(person) : text,
    oninput: () => attempt(suggest),
    onkeydown,
  });
  const input = search.control;
  return h("div", { class: "person-picker" }, search, list);
}
