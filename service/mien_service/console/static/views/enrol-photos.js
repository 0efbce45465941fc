// The photos that wait to be enrolled. Each is checked as soon as it is added.

import { fill, h } from "../dom.js";
import { checkPhotos } from "../enrolment.js";
import { queue } from "../tasks.js";
import { attempt } from "../ui/feedback.js";
import { guideCapture } from "../ui/guided-capture.js";
import { photoSource } from "../ui/photo-source.js";
import { Stage } from "../ui/stage.js";
import { badge, closeButton, muted, stack, working } from "../ui/widgets.js";
import { photoFault } from "../words.js";

const OTHER_PERSON = "This is not the person in the earlier photos. For them, start again";
const STARTING_AGAIN = new DOMException("The poses start again.", "AbortError");

export class WaitingPhotos {
  /** From each photo, { file, nose }, to its { item, place, verdict }. */
  #tiles = new Map();
  #list = h("ul", { class: "tiles" });
  #viewfinder = stack();
  #camera = null;
  #inTurn = queue();
  #signal;
  #onchange;

  constructor(onchange, signal) {
    this.#onchange = onchange;
    this.#signal = signal;
    const addFiles = (files) => {
      for (const file of files) this.#check(this.#add({ file }));
    };
    const source = photoSource(addFiles, {
      multiple: true,
      signal,
      useWebcam: () => this.#useWebcam(),
    });
    this.element = stack(this.#viewfinder, source, this.#list);
  }

  get photos() {
    return [...this.#tiles.keys()];
  }

  /** The names under which these faces are enrolled already. */
  get knownAs() {
    return [
      ...new Set(
        [...this.#tiles.values()].map(({ verdict }) => verdict?.also_enrolled_as).filter(Boolean),
      ),
    ];
  }

  /** Stop the camera, and wait until every photo has been checked. */
  settle() {
    this.#camera?.abort();
    return this.#inTurn(() => {});
  }

  /** Forget some photos. If the camera is on, it goes back to the first pose. */
  startAgain(photos) {
    for (const photo of photos) this.remove(photo);
    this.#camera?.abort(STARTING_AGAIN);
  }

  judge(photo, verdict) {
    const tile = this.#tiles.get(photo);
    if (!tile) return;
    const fault = verdict.code && photoFault(verdict);
    fill(
      tile.place,
      fault ? [badge(fault.title, "bad"), muted(fault.advice)] : badge("Good", "good"),
    );
    tile.verdict = { ...tile.verdict, ...verdict };
    this.#onchange();
  }

  remove(photo) {
    this.#tiles.get(photo)?.item.remove();
    this.#tiles.delete(photo);
    this.#onchange();
  }

  #add(photo) {
    const place = h("div", { class: "verdict" });
    const item = h("li", { class: "tile" }, [
      new Stage(photo, () => this.#check(photo)).element,
      closeButton(`Remove ${photo.file.name}`, () => this.remove(photo)),
      h("p", { class: "name" }, photo.file.name),
      place,
    ]);
    this.#tiles.set(photo, { item, place });
    this.#list.append(item);
    return photo;
  }

  #check(photo) {
    const tile = this.#tiles.get(photo);
    fill(tile.place, working("Checking…"));
    this.#inTurn(async () => {
      if (!this.#tiles.has(photo)) return;
      [tile.verdict] = (await attempt(() => checkPhotos([photo], this.#signal))) ?? [];
      if (tile.verdict) this.judge(photo, tile.verdict);
      else fill(tile.place, badge("Not checked"));
    });
  }

  async #useWebcam() {
    this.#camera = new AbortController();
    const signal = AbortSignal.any([this.#signal, this.#camera.signal]);
    const keep = async (file) => {
      const earlier = this.photos.filter((photo) => photo.isShot).slice(0, 2);
      const verdicts = await checkPhotos([...earlier, { file }], signal);
      if (verdicts.some(({ code }) => code === "other_person")) return OTHER_PERSON;
      if (verdicts.at(-1).code) return photoFault(verdicts.at(-1)).advice;
      this.judge(this.#add({ file, isShot: true }), verdicts.at(-1));
      return null;
    };
    await guideCapture(this.#viewfinder, keep, signal).catch((error) => {
      if (signal.reason !== STARTING_AGAIN) throw error;
      return this.#useWebcam();
    });
  }
}
