// The kiosk runs unattended: whatever fails is tried again, except a key that the service refuses.

import { openCamera } from "../camera.js";
import { KeyRefused, askForKey, checkKey, givenKey } from "./key.js";
import { OFFLINE, nearest, noCamera, promptFor } from "./prompts.js";
import { Screen } from "./screen.js";
import { frameWidth, pause, watch } from "./watch.js";

const RETRY_MS = 2000;

class CameraFailed extends Error {}

/** Ends only by throwing KeyRefused. */
async function run(secret) {
  const screen = new Screen();
  const camera = new AbortController();
  for (;;) {
    try {
      const key = await checkKey(secret);
      screen.door = new URLSearchParams(location.search).get("door") ?? key.name;
      await keepCameraOpen(screen.video, camera.signal);
      await follow(screen, secret);
    } catch (error) {
      if (error instanceof KeyRefused) {
        camera.abort();
        throw error;
      }
      screen.show(error instanceof CameraFailed ? noCamera(error.message) : OFFLINE);
    }
    await pause(RETRY_MS);
  }
}

async function keepCameraOpen(video, signal) {
  if (video.srcObject?.active) return;
  await openCamera(video, signal).catch(({ message }) => {
    throw new CameraFailed(message);
  });
}

async function follow(screen, secret) {
  const repeats = new Set();
  for await (const message of watch(screen.video, secret)) {
    if (message.type === "arrival" && message.repeat) repeats.add(message.visit);
    if (message.type !== "frame") continue;
    const face = nearest(message.faces);
    const width = frameWidth(screen.video);
    if (message.error) screen.show(OFFLINE);
    else if (face) screen.showForFace(promptFor(face, width, repeats.has(face.visit)));
    else screen.showNobody();
  }
}

/** A browser drops the lock whenever the page is hidden. */
function keepAwake() {
  if (!document.hidden) navigator.wakeLock?.request().catch(() => {});
}

keepAwake();
document.addEventListener("visibilitychange", keepAwake);
addEventListener("hashchange", () => location.reload());

let secret = givenKey() ?? (await askForKey());
for (;;) secret = await run(secret).catch(({ message }) => askForKey(message));
