// Where photos come from: a file picker, a drop, the clipboard or the webcam.

import { checkCamera, frameOf, openCamera } from "../camera.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { ask } from "./dialogs.js";
import { actions, button, muted } from "./widgets.js";

/** `receive` gets a list of files. Drops and pastes count anywhere on the page until `signal`. */
export function photoSource(receive, { multiple = false, signal, useWebcam = null }) {
  const deliver = (files) => files.length > 0 && receive([...files]);
  const snap = async () => deliver((await snapshot()) ?? []);
  const choices = { accept: "image/*,.heic,.heif,.mpo,.pgm", multiple };
  addEventListener("paste", (event) => deliver(event.clipboardData.files), { signal });
  return dropZone(
    ({ files }) => deliver(files),
    signal,
    muted(multiple ? "Drop or paste photos here" : "Drop or paste a photo here"),
    actions(
      button([icon("camera"), "Webcam"], useWebcam ?? snap),
      filePicker([icon("upload"), multiple ? "Choose files" : "Choose a file"], choices, deliver),
    ),
  );
}

/** `receive` gets the DataTransfer of whatever is dropped on the page. */
export function dropZone(receive, signal, ...content) {
  const zone = h("div", { class: "source" }, content);
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(
      type,
      (/** @type {DragEvent} */ event) => {
        event.preventDefault();
        zone.classList.toggle("over", type === "dragover");
        if (type === "drop") receive(event.dataTransfer);
      },
      { signal },
    );
  }
  return zone;
}

export function filePicker(label, attributes, receive) {
  const onchange = () => {
    receive([...input.files]);
    input.value = "";
  };
  const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
  return [button(label, () => input.click()), input];
}

/** One photo from the webcam, in a list, or null if the user cancels. */
async function snapshot() {
  const video = h("video");
  const camera = new AbortController();
  const submit = async () => {
    checkCamera(video);
    return [new File([await frameOf(video)], "webcam.jpg")];
  };
  try {
    await openCamera(video, camera.signal);
    return await ask({ title: "Webcam", verb: "Take the photo", submit }, video);
  } finally {
    camera.abort();
  }
}
