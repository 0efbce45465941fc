// A person's stored photos: which of them is poor, and what to add.

import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { capitalised, day, nameOf, spaced } from "../format.js";
import { icon } from "../icons.js";
import { session } from "../session.js";
import { agreed } from "../ui/dialogs.js";
import { attempt, errorBox } from "../ui/feedback.js";
import {
  badge,
  blobImage,
  card,
  closeButton,
  muted,
  notice,
  paragraph,
  stack,
} from "../ui/widgets.js";

/** The card, and a function to renew its advice. `onchange` gets the person after an erasure. */
export function photosCard(person, onchange, signal) {
  const path = `subjects/${person.subject_id}`;
  const [errors, advice] = [errorBox(), stack()];
  const verdicts = new Map(
    person.faces.map(({ face_id }) => [face_id, h("div", { class: "verdict" })]),
  );
  const add = h("a", { class: "button", href: `#enrol/${person.subject_id}` }, [
    icon("add"),
    "Add photos",
  ]);

  const review = () =>
    attempt(async () => {
      const reply = await inCollection("GET", `${path}/review`, { signal });
      fill(
        advice,
        reply.advice.length > 0 &&
          notice(
            "warn",
            reply.advice.map((sentence) => paragraph(sentence)),
          ),
      );
      for (const photo of reply.photos)
        if (verdicts.has(photo.face_id)) fill(verdicts.get(photo.face_id), verdict(photo));
    }, errors);

  const tile = ({ face_id, created_at }, index) => {
    const erase = async () => {
      const consequence =
        verdicts.size > 1
          ? `This photo, from ${day(created_at)}, is erased for good.`
          : "It is their only photo, so no door will recognise them until another is added.";
      if (!(await agreed(`Erase photo ${index + 1} of ${nameOf(person)}?`, consequence, "Erase")))
        return;
      await inCollection("DELETE", `faces/${face_id}`);
      verdicts.delete(face_id);
      item.remove();
      add.focus();
      onchange(await inCollection("GET", path, { signal }));
    };
    const item = h("li", { class: "tile" }, [
      storedFace(face_id, signal),
      closeButton(`Erase photo ${index + 1}`, erase),
      muted(day(created_at)),
      verdicts.get(face_id),
    ]);
    return item;
  };

  return [
    card({ title: "Photos", tools: add }, [
      advice,
      h("ul", { class: "tiles" }, person.faces.map(tile)),
      errors,
    ]),
    review,
  ];
}

/** Only an administrator may see the picture itself. */
export function storedFace(id, signal) {
  const frame = h("div", { class: "crop" }, icon("identify"));
  const show = async () =>
    fill(
      frame,
      blobImage(await inCollection("GET", `faces/${id}/image`, { signal }), "Stored face"),
    );
  if (session.may("admin")) attempt(show);
  return frame;
}

const verdict = ({ problems, advice }) => [
  problems.length === 0 && badge("Good", "good"),
  problems.map((code) => badge(capitalised(spaced(code)), "warn")),
  advice.map((sentence) => muted(sentence)),
];
