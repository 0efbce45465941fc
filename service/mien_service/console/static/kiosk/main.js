// The kiosk runs unattended: whatever fails is tried again, except a key that the service refuses.

import { frameSize, openCamera } from "../camera.js";
import { pause } from "../tasks.js";
import { keepAwake } from "./awake.js";
import { askForKey, checkKey, givenKey, KeyRefused } from "./key.js";
import { nearest, noCamera, noticeFor, OFFLINE, refusal } from "./notices.js";
import { Screen } from "./screen.js";
import { FRAME_WIDTH, watch } from "./watch.js";

const RETRY_MS = 2000;

class CameraFailed extends Error {}

/** Ends only by throwing KeyRefused. */
async function run(secret) {
  const screen = new Screen();
  const camera = new AbortController();
  for (;;) {
    try {
      await checkKey(secret);
      await keepCameraOpen(screen.video, camera.signal);
      await follow(screen, secret);
    } catch (error) {
      if (error instanceof KeyRefused) {
        camera.abort();
        throw error;
      }
      screen.markCheckedIn([]);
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
    if (message.type === "error") return screen.show(refusal(message));
    if (message.type === "arrival" && message.repeat) repeats.add(message.visit);
    if (message.type !== "frame") continue;
    const face = nearest(message.faces);
    const size = frameSize(screen.video, FRAME_WIDTH);
    if (message.error) screen.show(OFFLINE);
    else if (face) screen.showForFace(noticeFor(face, size.width, repeats.has(face.visit)));
    else screen.showNobody();
    const behind = message.faces.filter((other) => other !== face && other.state === "match");
    screen.markCheckedIn(behind, size);
    if (message.door) screen.door = message.door;
  }
}

keepAwake();
addEventListener("hashchange", () => location.reload());

let secret = givenKey() ?? (await askForKey());
for (;;) secret = await run(secret).catch(({ message }) => askForKey(message));
