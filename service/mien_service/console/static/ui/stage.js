// A photo on which a nose can be picked, by pointer or by keyboard, and a fitted face drawn.

import { call } from "../api.js";
import { fill, h, svg } from "../dom.js";
import { blobImage, button, muted } from "./widgets.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Stage {
  #size = null;
  #cursor = null;
  #shape = svg("g", { class: "fit" });
  #marker = svg("path", { class: "marker" });
  #eraser = button("Clear the mark", () => this.#clear(), { class: "small eraser", hidden: true });

  /** `photo` is { file, nose }. Marking or clearing its nose calls `onpick`. */
  constructor(photo, onpick) {
    this.photo = photo;
    this.onpick = onpick;
    this.element = h("div", { class: "stage" });
    this.#load().catch(() => fill(this.element, muted("No preview")));
  }

  /** Draw one of /analyse's faces, or nothing. */
  draw(face, contours = []) {
    const hidden = (index) => face.visible[index] < 0.5;
    const line = (run) => svg("polyline", { points: run.map((i) => face.landmarks[i]).join(" ") });
    const dot = (point, i) =>
      svg("path", { d: `M${point}h0`, class: hidden(i) ? "covered" : null });
    fill(this.#shape, face && [contours.map(line), face.landmarks.map(dot)]);
  }

  async #load() {
    const { image, width, height } = await preview(this.photo.file);
    this.#size = [width, height];
    const overlay = svg(
      "svg",
      {
        viewBox: `-0.5 -0.5 ${width} ${height}`,
        tabindex: 0,
        role: "application",
        "aria-label": "Pick a nose: move the marker with the arrow keys, then press Enter",
        onclick: ({ clientX, clientY, detail: clicks }) => {
          if (clicks > 1) return;
          const toPixels = overlay.getScreenCTM().inverse();
          const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toPixels);
          this.#move([x, y]);
          this.#pick();
        },
        onkeydown: (event) => this.#press(event),
      },
      this.#shape,
      this.#marker,
    );
    fill(this.element, image, overlay, this.#eraser);
    if (this.photo.nose) this.#move(this.photo.nose);
    this.#eraser.hidden = !this.photo.nose;
  }

  #press(event) {
    const isPick = event.key === "Enter" || event.key === " ";
    if (!isPick && !STEPS[event.key]) return;
    event.preventDefault();
    const from = this.#cursor ?? this.#size.map((side) => side / 2);
    const stride = Math.max(...this.#size) / (event.shiftKey ? 10 : 50);
    this.#move(from.map((value, axis) => value + (STEPS[event.key]?.[axis] ?? 0) * stride));
    if (isPick) this.#pick();
  }

  #move(point) {
    this.#cursor = point.map((value, axis) => Math.min(Math.max(value, 0), this.#size[axis] - 1));
    const arm = Math.max(...this.#size) / 60;
    const [x, y] = this.#cursor;
    this.#marker.setAttribute("d", `M${x - arm} ${y}h${2 * arm}M${x} ${y - arm}v${2 * arm}`);
  }

  #pick() {
    this.photo.nose = this.#cursor;
    this.#eraser.hidden = false;
    this.onpick();
  }

  #clear() {
    this.photo.nose = this.#cursor = null;
    this.#marker.removeAttribute("d");
    this.#marker.parentElement.focus();
    this.#eraser.hidden = true;
    this.onpick();
  }
}

/** The photo as an image element, and its size in the API's coordinates. */
async function preview(file) {
  const image = blobImage(file, file.name);
  const opens = await image.decode().then(
    () => true,
    () => false,
  );
  // Most browsers cannot open HEIC, TIFF or PGM, and they ignore a WebP's orientation.
  if (opens && (await file.slice(8, 12).text()) !== "WEBP") {
    return { image, width: image.naturalWidth, height: image.naturalHeight };
  }
  const form = { image: file };
  const [{ width, height }, drawn] = await Promise.all([
    call("POST", "analyse", { form }),
    call("POST", "analyse", { form, accept: "image/png" }),
  ]);
  return { image: blobImage(drawn, file.name), width, height };
}
