// The camera's picture, with one prompt under it.

import { fill, h } from "../dom.js";
import { STARTING, WAITING } from "./prompts.js";

/** A prompt about a face goes after this long without a frame that holds the face. */
const LINGER_MS = 2500;
/** Advice changes no faster than this, so that it can be read. */
const READING_MS = 900;

/** Browsers allow it only after a tap, and an iPhone never does. */
const fillScreen = () => document.documentElement.requestFullscreen?.().catch(() => {});

export class Screen {
  video = h("video", { "aria-hidden": "true" });
  #door = h("p", { class: "door" });
  #prompt = h("div", { class: "prompt", role: "status" });
  #root = h(
    "main",
    { class: "kiosk", onclick: fillScreen },
    h("div", { class: "view" }, this.video, h("div", { class: "guide" }), this.#door),
    this.#prompt,
    h("p", { class: "muted" }, "No picture from this camera is kept."),
  );
  #shown = { prompt: {}, at: 0 };
  #timer;

  constructor() {
    fill(document.body, this.#root);
    this.show(STARTING);
  }

  set door(name) {
    fill(this.#door, name);
  }

  show(prompt) {
    clearTimeout(this.#timer);
    this.#timer = null;
    if (JSON.stringify(prompt) === JSON.stringify(this.#shown.prompt)) return;
    this.#shown = { prompt, at: performance.now() };
    this.#root.dataset.tone = prompt.tone;
    fill(
      this.#prompt,
      h("h1", {}, prompt.title),
      h("p", { class: "name", dir: "auto" }, prompt.name),
      h("p", {}, prompt.detail),
    );
  }

  showForFace(prompt) {
    const { prompt: last, at } = this.#shown;
    const tooSoon = performance.now() - at < READING_MS;
    const isAdvice = ({ tone }) => tone === "busy" || tone === "warn";
    this.show(tooSoon && isAdvice(last) && isAdvice(prompt) ? last : prompt);
    this.#timer = setTimeout(() => this.show(WAITING), LINGER_MS);
  }

  showNobody() {
    if (!this.#timer) this.show(WAITING);
  }
}
