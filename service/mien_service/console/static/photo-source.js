// Where photos come from: a file picker, a drop, the clipboard or the webcam.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { button, count, errorBox, muted, openDialog } from "./widgets.js";

/** `receive` gets a list of files. Drops and pastes count anywhere on the page until `signal`. */
export function photoSource(receive, { multiple = false, signal }) {
  const deliver = (files) => files.length && receive([...files]);
  const picker = h("input", {
    type: "file",
    accept: "image/*,.heic,.heif,.mpo,.pgm",
    multiple,
    hidden: true,
    onchange: () => {
      deliver(picker.files);
      picker.value = "";
    },
  });
  const zone = h("div", { class: "source" },
    muted(multiple ? "Drop or paste photos here" : "Drop or paste a photo here"),
    h("div", { class: "actions" },
      button([icon("upload"), multiple ? "Choose files" : "Choose a file"], () => picker.click()),
      button([icon("camera"), "Webcam"], () => openWebcam(deliver, multiple))),
    picker);

  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") deliver(event.dataTransfer.files);
    }, { signal });
  }
  addEventListener("paste", (event) => deliver(event.clipboardData.files), { signal });
  return zone;
}

function openWebcam(deliver, multiple) {
  const [errors, guard] = errorBox();
  const onplaying = () => {
    shutter.disabled = false;
    shutter.focus();
  };
  const video = h("video", { autoplay: true, playsinline: true, onplaying });
  const tally = h("span", { class: "muted", role: "status" });
  let taken = 0;

  const shoot = async () => {
    const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d").drawImage(video, 0, 0);
    const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
    taken += 1;
    deliver([new File([blob], `webcam-${taken}.jpg`, { type: blob.type })]);
    if (multiple) fill(tally, `${count(taken, "photo")} taken`);
    else dialog.close();
  };
  const shutter = button("Take a photo", shoot, { class: "primary", disabled: true });
  const dialog = openDialog("Webcam", video, errors,
    h("div", { class: "actions" }, shutter, multiple && button("Done", () => dialog.close()), tally));

  guard(async () => {
    if (!isSecureContext) throw new Error("Browsers allow the webcam only over HTTPS or on localhost.");
    const stream = await navigator.mediaDevices.getUserMedia({
      video: { facingMode: "user", width: { ideal: 1280 } },
    });
    const stop = () => stream.getTracks().forEach((track) => track.stop());
    if (!dialog.open) return stop();
    dialog.addEventListener("close", stop);
    video.srcObject = stream;
  })();
}
