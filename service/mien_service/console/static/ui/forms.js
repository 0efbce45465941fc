// Forms, and their fields.

import { h } from "../dom.js";
import { operate } from "./feedback.js";

/** The dates that the service takes, in any zone. */
export const DATE = { type: "date", min: "1970-01-02", max: "9998-12-29" };

const opened = new WeakMap();

/** `submit` gets every field's value by name, and then only those that the user changed. */
export function form(submit, attributes, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    operate(element.querySelector("[type=submit]"), () =>
      submit(valuesOf(element), changesOf(element)),
    );
  };
  const element = h(
    "form",
    { class: "stack", autocomplete: "off", ...attributes, onsubmit },
    children,
  );
  opened.set(element, valuesOf(element));
  return element;
}

export const valuesOf = (form) =>
  Object.fromEntries(
    [...form.elements].filter(({ name }) => name).map((each) => [each.name, controlValue(each)]),
  );

export const changesOf = (form) =>
  Object.fromEntries(
    Object.entries(valuesOf(form)).filter(([name, value]) => value !== opened.get(form)[name]),
  );

export const isEdited = (form) => Object.keys(changesOf(form)).length > 0;

/** A double click submits once. */
export const submitButton = (label, tone = "primary") =>
  h(
    "button",
    { type: "submit", class: tone, onclick: (event) => event.detail > 1 && event.preventDefault() },
    label,
  );

export const field = (label, attributes, help) => labelled(label, h("input", attributes), help);

/** `onchange` gets each date that is whole, or a blank. */
export const dateFilter = (label, value, onchange) =>
  field(label, {
    ...DATE,
    value,
    onchange: ({ target }) => target.validity.valid && onchange(target.value),
  });

export const noteField = (label, { value, ...attributes }) =>
  labelled(label, h("textarea", { rows: 2, ...attributes }, value));

/** Each option is [value, text], or one string that is both. */
export const choice = (label, { value: chosen = null, ...attributes }, options, help) =>
  labelled(
    label,
    h(
      "select",
      attributes,
      options.map((each) => option(each, chosen)),
    ),
    help,
  );

export function option(each, chosen) {
  const [value, text = value] = [each].flat();
  return h("option", { value, selected: value === chosen }, text);
}

export const checkbox = (label, attributes, help) =>
  h("label", { class: "check" }, [
    h("span", {}, label),
    h("input", { type: "checkbox", ...attributes }),
    help && h("small", {}, help),
  ]);

export const fieldRow = (...fields) => h("div", { class: "fields" }, fields);

const labelled = (label, control, help) =>
  h("label", { class: "field" }, h("span", {}, label), control, help && h("small", {}, help));

function controlValue(control) {
  if (control.type === "checkbox") return control.checked;
  if (control.type === "password") return control.value || null;
  if (control.value.trim() === "") return null;
  return control.type === "number" ? control.valueAsNumber : control.value.trim();
}
