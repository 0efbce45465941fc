// The camera's picture, with one notice under it.

import { fill, h } from "../dom.js";
import { STARTING, WAITING } from "./notices.js";
import { pictureOf } from "./pictures.js";

/** A notice about a face goes after this long without a frame that holds the face. */
const LINGER_MS = 2500;
/** Advice changes no faster than this, so that it can be read. */
const READING_MS = 900;

/** Browsers allow it only after a tap, and an iPhone never does. */
const fillScreen = () => document.documentElement.requestFullscreen?.().catch(() => {});

export class Screen {
  video = h("video", { "aria-hidden": "true", onresize: () => this.#fitFrame() });
  #marks = h("div", { "aria-live": "polite" });
  #frame = h("div", { class: "frame" }, this.video, h("div", { class: "guide" }), this.#marks);
  #door = h("p", { class: "door" });
  #notice = h("div", { class: "notice", role: "status" });
  #root = h(
    "main",
    { class: "kiosk", onclick: fillScreen },
    h("div", { class: "view" }, this.#frame, this.#door),
    this.#notice,
    h("p", { class: "muted" }, "No picture from this camera is kept."),
    h("p", { class: "tap" }, "Tap once to keep the screen on."),
  );
  #shown = { notice: { tone: null }, at: 0 };
  #timer;

  constructor() {
    fill(document.body, this.#root);
    this.show(STARTING);
  }

  set door(name) {
    fill(this.#door, name);
  }

  show(notice) {
    clearTimeout(this.#timer);
    this.#timer = null;
    if (JSON.stringify(notice) === JSON.stringify(this.#shown.notice)) return;
    this.#shown = { notice, at: performance.now() };
    this.#root.dataset.tone = notice.tone;
    fill(
      this.#notice,
      notice.prompt && pictureOf(notice.prompt),
      h(
        "div",
        {},
        h("h1", {}, notice.title),
        h("p", { class: "name", dir: "auto" }, notice.name),
        h("p", {}, notice.detail),
      ),
    );
  }

  showForFace(notice) {
    const { notice: last, at } = this.#shown;
    const tooSoon = performance.now() - at < READING_MS;
    const isAdvice = ({ tone }) => tone === "busy" || tone === "warn";
    this.show(tooSoon && isAdvice(last) && isAdvice(notice) ? last : notice);
    this.#timer = setTimeout(() => this.show(WAITING), LINGER_MS);
  }

  showNobody() {
    if (!this.#timer) this.show(WAITING);
  }

  /** A sign, without a name, under each of these faces in a frame of this size. */
  markCheckedIn(faces, size) {
    const marks = this.#marks;
    if (marks.children.length !== faces.length) {
      fill(
        marks,
        faces.map(() => h("p", { class: "mark" }, "✓ Checked in")),
      );
    }
    faces.forEach(({ box: [left, , right, bottom] }, index) => {
      const { style } = marks.children[index];
      style.setProperty("--across", 0.5 - (left + right) / 2 / size.width);
      style.setProperty("--down", bottom / size.height - 0.5);
    });
  }

  #fitFrame() {
    const { videoWidth, videoHeight } = this.video;
    if (videoHeight) this.#frame.style.setProperty("--aspect", videoWidth / videoHeight);
  }
}
