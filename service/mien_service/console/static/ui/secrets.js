// Text that is shown once, to be copied elsewhere.

import { h } from "../dom.js";
import { closed, openDialog } from "./dialogs.js";
import { field } from "./forms.js";
import { actions, button, notice } from "./widgets.js";

export function copyable(label, value, help) {
  const text = field(
    label,
    { value, readonly: true, onfocus: ({ target }) => target.select() },
    help,
  );
  const copy = button("Copy", async () => {
    await navigator.clipboard.writeText(value);
    copy.textContent = "Copied";
  });
  // Browsers keep the clipboard from plain HTTP. The field selects itself, for copying by hand.
  return h("div", { class: "copyable" }, text, isSecureContext && copy);
}

export function showOnce(title, ...content) {
  const dialog = openDialog(
    title,
    notice("warn", "This is shown only once. Copy it now, and keep it as you would a password."),
    content,
    actions(button("Done", () => dialog.close(), { class: "primary" })),
  );
  return closed(dialog);
}
