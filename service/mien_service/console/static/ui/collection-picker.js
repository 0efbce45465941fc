// Choosing the collection that the screens work in.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { session } from "../session.js";
import { attempt } from "./feedback.js";
import { choice, field } from "./forms.js";

/** A collection's name, as the service checks it. */
export const COLLECTION_NAME = {
  maxlength: 64,
  pattern: String.raw`[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ .\-]*`,
  title: "Letters, digits, spaces, dots, dashes and underscores",
};

const place = h("div", { class: "picker" });
let onchange;

export async function collectionPicker({ mayLeave, onchange: redraw }) {
  onchange = async ({ target }) => {
    if (!target.reportValidity()) return;
    const allowed = await mayLeave();
    if (allowed) session.collection = target.value.trim() || "default";
    target.value = session.collection;
    if (allowed) redraw();
  };
  // Other keys may not list the collections, and so type a name.
  const mayChoose = session.key.collection || session.may("enrol");
  if (mayChoose) await attempt(refreshCollectionPicker);
  else
    fill(place, field("Collection", { ...COLLECTION_NAME, value: session.collection, onchange }));
  return place;
}

export async function refreshCollectionPicker() {
  const names = session.key.collection ? [session.key.collection] : await collectionNames();
  if (!names.includes(session.collection)) session.collection = "default";
  const attributes = {
    value: session.collection,
    onchange,
    disabled: session.key.collection !== null,
  };
  fill(place, choice("Collection", attributes, names));
}

async function collectionNames() {
  const { items } = await call("GET", "collections");
  return [...new Set(["default", ...items.map(({ name }) => name)])];
}

/** A field for a key's or a target's collection. A blank means all of them. */
export const collectionChoice = async (value, help) =>
  choice(
    "Collection",
    { name: "collection", value },
    [["", "All collections"], ...(await collectionNames())],
    help,
  );
