// The small parts that every view is made of.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

export const button = (label, onclick, attributes) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const closeButton = (label, onclick) =>
  button(icon("close"), onclick, { class: "close", "aria-label": label });

export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

export const muted = (...text) => h("p", { class: "muted" }, text);

export const field = (label, attributes) =>
  h("label", { class: "field" }, h("span", {}, label), h("input", attributes));

export const heading = (title, purpose, ...actions) =>
  h("header", { class: "heading" },
    h("div", {}, h("h1", { tabindex: -1 }, title), muted(purpose)),
    actions);

export const brand = () =>
  h("a", { class: "brand", href: "./" }, h("img", { src: "console/logo.svg", alt: "" }), "Mien");

export const day = (moment) =>
  new Date(moment).toLocaleDateString(undefined, { dateStyle: "medium" });

export const spaced = (code) => code.replaceAll("_", " ");

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** A form whose `submit` gets the fields by name. */
export function form(submit, attributes, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  };
  return h("form", { ...attributes, onsubmit }, children);
}

/** A place for errors. `guard(task)` gives a function that runs the task and shows its failure. */
export function errorBox() {
  const element = h("p", { class: "error", role: "alert" });
  const guard = (task) => async (...values) => {
    fill(element);
    try {
      await task(...values);
    } catch (error) {
      if (error.name !== "AbortError") fill(element, error.message);
    }
  };
  return [element, guard];
}

/** Wrap a task so that each run aborts the one before. It gets an AbortSignal first. */
export function latest(task) {
  let controller;
  return (...values) => {
    controller?.abort();
    controller = new AbortController();
    return task(controller.signal, ...values);
  };
}

/** An image of a blob, which holds the blob only until it has loaded. */
export function blobImage(blob, alt) {
  const src = URL.createObjectURL(blob);
  const release = () => URL.revokeObjectURL(src);
  return h("img", { src, alt, onload: release, onerror: release });
}

export function openDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    h("header", {}, h("h2", {}, title), closeButton("Close", () => dialog.close())),
    content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the user agreed to something that cannot be undone. */
export function agreed(question, consequence, verb) {
  const dialog = openDialog(question, muted(consequence),
    h("div", { class: "actions" },
      button("Cancel", () => dialog.close(), { autofocus: true }),
      button(verb, () => dialog.close("yes"), { class: "danger" })));
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}
