import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { photoSource } from "../photo-source.js";
import { Stage } from "../stage.js";
import {
  badge, button, closeButton, count, errorBox, field, form, heading, muted, spaced,
} from "../widgets.js";

const BATCH = { photos: 50, bytes: 64e6 }; // Within the limits of one request.

/** One photo and its verdict. Picking a nose on a rejected photo queues it again. */
class Tile {
  state = "waiting";
  #verdict = h("div", { class: "verdict" }, badge("ready"));

  constructor(file, onremove) {
    this.photo = { file };
    const stage = new Stage(this.photo, () => {
      if (this.state !== "enrolled") this.#judge("waiting", badge("nose marked"));
    });
    this.remover = closeButton(`Remove ${file.name}`, () => onremove(this));
    this.element = h("li", { class: "tile" },
      stage.element, this.remover, h("p", { class: "name" }, file.name), this.#verdict);
  }

  accept({ duplicate, also_enrolled_as: other }) {
    this.remover.remove();
    this.#judge("enrolled",
      badge(duplicate ? "already enrolled" : "enrolled", "good"),
      other && [badge("look-alike", "warn"), muted(`This face also matches ${other}.`)]);
  }

  reject({ index, code, detail }) {
    const reason = detail.replaceAll(`images[${index}]`, () => this.photo.file.name);
    this.#judge("rejected", badge(spaced(code), "bad"), muted(reason));
  }

  #judge(state, ...verdict) {
    this.state = state;
    fill(this.#verdict, verdict);
  }
}

export function enrolView(signal) {
  const [errors, guard] = errorBox();
  const tiles = new Set();
  const list = h("ul", { class: "tiles" });
  const summary = h("p", { role: "status" });
  const submit = h("button", { class: "primary" }, "Enrol");
  const inState = (state) => [...tiles].filter((tile) => tile.state === state);

  const remove = (tile) => {
    tiles.delete(tile);
    tile.element.remove();
  };
  const add = (files) => {
    for (const tile of files.map((file) => new Tile(file, remove))) {
      tiles.add(tile);
      list.append(tile.element);
    }
  };
  const enrol = guard(async (person) => {
    const waiting = inState("waiting");
    if (!waiting.length) throw new Error("Add a photo first.");
    submit.disabled = true;
    fill(summary, `Enrolling ${count(waiting.length, "photo")}…`);
    try {
      for (const batch of batches(waiting)) await send(person, batch);
    } finally {
      submit.disabled = false;
      const enrolled = waiting.filter((tile) => tile.state === "enrolled").length;
      fill(summary, `${enrolled} of ${count(waiting.length, "photo")} enrolled for ${person.subject}.`);
    }
  });
  const startOver = () => {
    tiles.forEach(remove);
    fill(summary);
    details.reset();
    details.elements.subject.focus();
  };

  const details = form(enrol, { class: "card stack", autocomplete: "off" },
    field("Name or staff number", { name: "subject", required: true }),
    field("Display name (optional)", { name: "label" }),
    field("Consent note (optional)", { name: "consent", placeholder: "How and when they agreed" }),
    errors,
    h("div", { class: "actions" }, submit, button("Next person", startOver)),
    summary);
  return [
    heading("Enrol", "Three photos in different light work well. Among several faces, click the nose."),
    h("div", { class: "columns" },
      h("section", { class: "card stack" }, photoSource(add, { multiple: true, signal }), list),
      details),
  ];
}

async function send(person, tiles) {
  const photos = tiles.map((tile) => tile.photo);
  const form = {
    ...person,
    images: photos.map(({ file }) => file),
    noses: JSON.stringify(photos.map(({ nose }) => nose ?? null)),
  };
  const { accepted = [], rejected } = await inCollection("POST", "enrol", { form }).catch((problem) => {
    if (problem.rejected) return problem;
    throw problem;
  });
  for (const verdict of accepted) tiles[verdict.index].accept(verdict);
  for (const verdict of rejected) tiles[verdict.index].reject(verdict);
}

function* batches(tiles) {
  let batch = [];
  for (const tile of tiles) {
    const bytes = [...batch, tile].reduce((sum, { photo }) => sum + photo.file.size, 0);
    if (batch.length === BATCH.photos || (batch.length && bytes > BATCH.bytes)) {
      yield batch;
      batch = [];
    }
    batch.push(tile);
  }
  yield batch;
}
