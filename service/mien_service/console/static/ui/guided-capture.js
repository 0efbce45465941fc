// The webcam coaches a person through three poses, and takes each photo when it is good.

import { call } from "../api.js";
import { checkCamera, frameOf, openCamera } from "../camera.js";
import { fill, h } from "../dom.js";
import { pause } from "../tasks.js";
import { actions, button } from "./widgets.js";

const FRAME_MS = 150;
const READING_MS = 1500;
/** Not everybody can pose or change the light. After this, a usable photo will do. */
const PATIENCE_MS = 5000;
/** The face's width over the frame's shorter side. */
const WIDTH = { least: 0.22, most: 0.8 };
const BRIGHTNESS = { least: 0.2, most: 0.85 };
/** Degrees of yaw: still frontal, a useful turn from the first photo, and too far. */
const YAW = { frontal: 12, turn: 7, most: 30 };
/** A second face that is this wide, over the first one's width, could be the one that is meant. */
const RIVAL_WIDTH = 0.6;
const MIN_SHARPNESS = 0.15;
/** How far the nose may move between two frames, over the face's width. */
const MAX_MOVEMENT = 0.05;

const TOO_DARK = "It is too dark. Face a light";

/** @type {{ prompt: string, fits: (yaw: number, yawsTaken: number[]) => boolean }[]} */
const POSES = [
  { prompt: "Look straight at the camera", fits: (yaw) => Math.abs(yaw) < YAW.frontal },
  {
    prompt: "Turn your head a little to one side",
    fits: (yaw, [front]) => Math.abs(yaw - front) > YAW.turn,
  },
  {
    prompt: "Now a little to the other side",
    fits: (yaw, [front, side]) => (front - yaw) * Math.sign(side - front) > YAW.turn,
  },
];

/**
 * Run the camera in `place` until every pose is taken, the user stops, or `signal` fires.
 * `keep(file)` resolves to null if it kept the photo, or else to advice for another try.
 */
export async function guideCapture(place, keep, signal) {
  const finished = new AbortController();
  const running = AbortSignal.any([signal, finished.signal]);
  const video = h("video");
  const prompt = h("p", { class: "prompt", role: "status" }, "Starting the camera…");
  const steps = POSES.map(() => h("li"));
  const say = (text) => prompt.textContent === text || fill(prompt, text);
  const shoot = (frame) => keep(new File([frame], "Webcam"));
  const shootNow = async () =>
    video.videoWidth && say((await shoot(await frameOf(video))) ?? "Taken");

  fill(place, [
    h("div", { class: "viewfinder" }, video, h("div", { class: "oval" }), prompt),
    h("div", { class: "spread" }, [
      h("ol", { class: "steps", "aria-hidden": "true" }, steps),
      actions(
        button("Take one now", shootNow, { class: "small" }),
        button("Stop", () => finished.abort(), { class: "small" }),
      ),
    ]),
  ]);
  place.scrollIntoView({ block: "nearest" });
  try {
    await openCamera(video, running);
    const yaws = [];
    for (const [index, pose] of POSES.entries()) {
      const posed = { prompt: pose.prompt, fits: (yaw) => pose.fits(yaw, yaws) };
      yaws.push(await capture(posed, { video, say, shoot, signal: running }));
      steps[index].className = "taken";
    }
  } finally {
    finished.abort();
    fill(place);
  }
}

/** Watch until a photo of the pose is kept. Returns its yaw. */
async function capture(pose, { video, say, shoot, signal }) {
  let previous;
  let deadline;
  while (true) {
    checkCamera(video);
    const frame = await frameOf(video);
    const analysis = await call("POST", "analyse", { form: { image: frame }, signal });
    const [face] = analysis.faces;
    const fault = faultOf(analysis);
    if (fault || !previous) deadline = Date.now() + PATIENCE_MS;
    const advice = fault ?? (Date.now() < deadline ? improvementTo(face, pose) : null);
    if (advice || !isStill(face, previous)) {
      say(advice ?? "Hold still");
    } else {
      const refusal = await shoot(frame);
      if (!refusal) return face.quality.yaw;
      say(refusal);
      await pause(READING_MS, signal);
    }
    previous = face;
    await pause(FRAME_MS, signal);
  }
}

/** What the person must change before any photo is taken, or null. */
function faultOf({ faces: [face, other], width, height }) {
  if (!face) return "Come closer, and face the camera in good light";
  const { size, brightness, sharpness, yaw } = face.quality;
  const share = size / Math.min(width, height);
  const [left, top, right, bottom] = face.box;
  if (other?.quality.size > RIVAL_WIDTH * size) return "One person at a time, please";
  if (share < WIDTH.least) return "Come closer";
  if (share > WIDTH.most) return "Move back a little";
  if (left <= 0 || top <= 0 || right >= width || bottom >= height) return "Move to the middle";
  if (Math.abs(yaw) > YAW.most) return "Turn back a little";
  if (sharpness >= MIN_SHARPNESS) return null;
  // Darkness also blurs.
  return brightness < BRIGHTNESS.least ? TOO_DARK : "The picture is blurred. Hold still";
}

/** What would make the photo better, or null. */
function improvementTo({ quality: { brightness, yaw }, occluded }, pose) {
  if (brightness < BRIGHTNESS.least) return TOO_DARK;
  if (brightness > BRIGHTNESS.most) return "It is too bright. Move out of the glare";
  if (occluded.length > 0) return "Take off any mask or sunglasses";
  return pose.fits(yaw) ? null : pose.prompt;
}

function isStill(face, previous) {
  if (!previous) return false;
  const [now, before] = [face.points.nose_tip, previous.points.nose_tip];
  return Math.hypot(now[0] - before[0], now[1] - before[1]) < MAX_MOVEMENT * face.quality.size;
}
