// The small parts that every screen is made of.

import { h } from "../dom.js";
import { nameOf } from "../format.js";
import { icon } from "../icons.js";
import { session } from "../session.js";
import { operate } from "./feedback.js";

/** The second click of a double click is ignored, as is any click while `task` runs. */
export function button(label, task, attributes) {
  const onclick = ({ detail: clicks }) => clicks > 1 || operate(element, task);
  const element = h("button", { type: "button", onclick, ...attributes }, label);
  return element;
}

export const addButton = (label, task) => button([icon("add"), label], task, { class: "primary" });

export const csvButton = (save) => button([icon("download"), "Download CSV"], save);

/** A button in a table's row. To a screen reader, it also names its target. */
export const rowButton = (verb, target, task, tone = "") =>
  button(verb, task, { class: `small ${tone}`, "aria-label": `${verb} ${target}` });

export const closeButton = (label, task) =>
  button(icon("close"), task, { class: "close", "aria-label": label });

export const stack = (...children) => h("div", { class: "stack" }, children);

export const columns = (wide, narrow) => h("div", { class: "columns" }, wide, narrow);

export const paragraph = (...text) => h("p", {}, text);

export const strong = (text) => h("strong", { dir: "auto" }, text);

/** The service's text, with what it put between backticks as code. */
export const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

export const link = (screen, text) => h("a", { href: `#${screen}` }, text);

export const actions = (...children) => h("div", { class: "actions" }, children);

export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

export const muted = (...text) => h("p", { class: "muted" }, text);

export const notice = (tone, ...content) =>
  h("div", { class: `notice ${tone}`, role: "note" }, content);

export const working = (text) => h("p", { class: "muted working" }, text);

export const progress = (done, total, text) =>
  h("label", { class: "progress" }, [
    h("progress", { max: total || 1, value: total ? done : 1 }),
    h("span", { class: "muted" }, text),
  ]);

export const brand = () =>
  h("a", { class: "brand", href: "./" }, [
    h("img", { src: "console/logo.svg", alt: "" }),
    h("span", {}, "Mien"),
  ]);

/** A titled card, with `tools` beside the title. */
export const card = ({ title, purpose = null, tools = null }, ...content) =>
  h("section", { class: "card stack", "aria-label": title }, [
    h("header", { class: "spread" }, [
      h("div", {}, h("h2", {}, title), muted(purpose)),
      actions(tools),
    ]),
    content,
  ]);

/** Values by their labels. Those that are null or false are left out. */
export const facts = (values) =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(values).map(
      ([label, value]) => value && [h("dt", {}, label), h("dd", {}, value)],
    ),
  );

/** A person's names, which lead to their page if the key may open it. */
export function personLink(person) {
  const name = nameOf(person);
  const href = session.may("enrol") && `#subjects/${person.subject_id}`;
  return h("span", { class: "person" }, [
    h("span", { class: "avatar", "aria-hidden": "true" }, [...name][0]),
    h("span", { class: "who" }, [
      h(href ? "a" : "strong", { href, dir: "auto" }, name),
      name !== person.subject && h("span", { class: "muted", dir: "auto" }, person.subject),
    ]),
  ]);
}

/** An image of a blob, which holds the blob only until it has loaded. */
export function blobImage(blob, alt) {
  const src = URL.createObjectURL(blob);
  const release = () => URL.revokeObjectURL(src);
  return h("img", { src, alt, onload: release, onerror: release });
}
