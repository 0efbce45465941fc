import { h } from "../dom.js";
import { errorBox } from "./feedback.js";
import { form, submitButton } from "./forms.js";
import { actions, button, closeButton } from "./widgets.js";

export function openDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, [
    content,
    h("header", {}, [h("h2", {}, title), closeButton("Close", () => dialog.close())]),
  ]);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const closed = (dialog) =>
  new Promise((resolve) => dialog.addEventListener("close", resolve));

/** Resolves to whether the user agreed. The question names what is at stake. */
export async function agreed(question, consequence, verb, tone = "danger") {
  const dialog = openDialog(
    question,
    h("p", {}, consequence),
    actions(
      button("Cancel", () => dialog.close()),
      button(verb, () => dialog.close("yes"), { class: `solid ${tone}` }),
    ),
  );
  await closed(dialog);
  return dialog.returnValue === "yes";
}

/** A form that is open until `submit` returns something. Resolves to that, or to null. */
export async function ask({ title, verb, tone = "primary", submit }, ...fields) {
  let result = null;
  const finish = async (values, changes) => {
    result = await submit(values, changes);
    if (result) dialog.close();
  };
  const dialog = openDialog(
    title,
    form(finish, {}, [
      fields,
      errorBox(),
      actions(
        button("Cancel", () => dialog.close()),
        submitButton(verb, tone),
      ),
    ]),
  );
  await closed(dialog);
  return result;
}
