// The device's camera.

import { h } from "./dom.js";

const FAILURES = {
  NotAllowedError:
    "The browser is blocking the camera. Allow it from the icon beside the address, then try again.",
  NotFoundError: "No camera was found. Plug one in, then try again.",
  NotReadableError: "The camera is busy. Close any other program that uses it, then try again.",
};
const INSECURE =
  "Browsers allow the camera only on an https:// address or on localhost. " +
  "Ask your administrator for the secure address.";

/** Show the camera in `video` until `signal` fires. A failure's message says what to do. */
export async function openCamera(video, signal) {
  if (!isSecureContext) throw new Error(INSECURE);
  const wanted = { video: { facingMode: "user", width: { ideal: 1280 } } };
  const stream = await navigator.mediaDevices.getUserMedia(wanted).catch(({ name }) => {
    throw new Error(FAILURES[name] ?? "The camera could not be started. Plug it in again.");
  });
  const stop = () => {
    for (const track of stream.getTracks()) track.stop();
  };
  if (signal?.aborted) stop();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", stop);
  Object.assign(video, { srcObject: stream, muted: true, playsInline: true });
  await video.play();
  return stream;
}

/** A camera that was unplugged leaves its last picture in `video`, so ask before trusting it. */
export function checkCamera(video) {
  if (video.srcObject?.active === false)
    throw new Error("The camera has stopped. Check that it is plugged in, then try again.");
}

export function frameSize({ videoWidth, videoHeight }, maxWidth) {
  const width = Math.min(videoWidth, maxWidth);
  return { width, height: Math.round((videoHeight * width) / videoWidth) };
}

/** What the camera sees now, as a JPEG no wider than `maxWidth`. */
export function frameOf(video, maxWidth = Infinity) {
  const { width, height } = frameSize(video, maxWidth);
  const canvas = h("canvas", { width, height });
  canvas.getContext("2d").drawImage(video, 0, 0, width, height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
}
