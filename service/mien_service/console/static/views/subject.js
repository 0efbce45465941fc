// One subject's details and photos, in a dialog.

import { inCollection, session } from "../api.js";
import { h } from "../dom.js";
import {
  agreed, blobImage, button, closeButton, day, errorBox, field, form, muted, openDialog,
} from "../widgets.js";

/** Resolves when the dialog closes: to the subject as it now is, or to null if erased. */
export async function openSubject(id) {
  const [errors, guard] = errorBox();
  const path = `subjects/${id}`;
  let subject = await inCollection("GET", path);
  const expiry = subject.expires_at?.slice(0, 10) ?? "";

  const save = guard(async ({ disabled, expires_at, ...texts }) => {
    if (expires_at !== expiry && new Date(expires_at) <= new Date()) {
      throw new Error("Choose a date in the future, or erase the subject now.");
    }
    const json = { ...texts, disabled: Boolean(disabled) };
    if (expires_at !== expiry) json.expires_at = expires_at; // Else its time of day would be lost.
    subject = await inCollection("PATCH", path, { json });
    dialog.close();
  });
  const erase = guard(async () => {
    const consequence = "Their name, photos and templates are erased for good.";
    if (!await agreed(`Erase ${subject.subject}?`, consequence, "Erase")) return;
    await inCollection("DELETE", path);
    subject = null;
    dialog.close();
  });
  const download = guard(async () => {
    const href = URL.createObjectURL(await inCollection("GET", `${path}/export`));
    h("a", { href, download: `${id}.zip` }).click();
    URL.revokeObjectURL(href);
  });

  const tile = ({ face_id, created_at }) => {
    const eraseFace = guard(async () => {
      if (!await agreed("Erase this photo?", "It is erased for good.", "Erase")) return;
      await inCollection("DELETE", `faces/${face_id}`);
      subject.photos -= 1;
      item.remove();
    });
    const item = h("li", { class: "tile" },
      closeButton("Erase this photo", eraseFace), muted(day(created_at)));
    const showCrop = guard(async () => {
      item.prepend(blobImage(await inCollection("GET", `faces/${face_id}/image`), "Stored face"));
    });
    if (session.may("admin")) showCrop();
    return item;
  };

  const dialog = openDialog(subject.subject,
    h("ul", { class: "tiles small" }, subject.faces.map(tile)),
    form(save, { class: "stack", autocomplete: "off" },
      field("Name or staff number", { name: "subject", value: subject.subject, required: true }),
      field("Display name", { name: "label", value: subject.label }),
      field("Consent note", { name: "consent", value: subject.consent }),
      field("Erase on (UTC)", { name: "expires_at", type: "date", value: expiry }),
      h("label", { class: "actions" },
        h("input", { name: "disabled", type: "checkbox", checked: subject.disabled }),
        "Disabled: never named"),
      errors,
      h("div", { class: "actions" },
        h("button", { class: "primary" }, "Save"),
        session.may("admin") && button("Export", download),
        button("Erase", erase, { class: "danger" }))));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(subject)));
}
