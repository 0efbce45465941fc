// What the kiosk says. It speaks to the nearest face alone, and names nobody else.

import { nameOf } from "../format.js";

/** A face narrower than this share of the frame is not at the tablet yet. */
const FAR = 0.12;
const ASK_AT_THE_DESK = "Please try again, or ask at the desk.";

export const STARTING = { tone: "idle", title: "Starting…" };
export const WAITING = { tone: "idle", title: "Look at the camera to check in" };
export const OFFLINE = {
  tone: "bad",
  title: "Check-in is not available",
  detail: "Reconnecting by itself. Please wait, or ask at the desk.",
};

const PROMPTS = {
  look_ahead: "Look at the camera",
  turn_left: "Turn your head to your left",
  turn_right: "Turn your head to your right",
  open_mouth: "Open your mouth",
  close_eyes: "Close your eyes for a second",
};
const ALTERNATIVE = "If you cannot, keep still for another way.";
/** The reasons for refusing somebody who was recognised, which no second try would change. */
const FOR_THE_DESK = ["not_allowed", "disabled", "outside_dates", "unchecked"];

export const noCamera = (detail) => ({ tone: "bad", title: "The camera is off", detail });

/** For the message with which the service closes a connection. */
export function refusal({ code, detail }) {
  if (["overloaded", "unknown_key"].includes(code)) return OFFLINE;
  return { tone: "bad", title: "This kiosk is not set up correctly", detail };
}

const width = ({ box: [left, , right] }) => right - left;

export function nearest(faces) {
  return faces.reduce((best, face) => (width(face) > width(best) ? face : best), faces[0]);
}

/** `repeat` says that this person had arrived already, a moment ago. */
export function noticeFor(face, frameWidth, repeat) {
  if (face.state === "match") {
    const name = nameOf(face);
    return repeat
      ? { tone: "good", name, title: "You are already checked in" }
      : { tone: "good", name, title: "Welcome", detail: "You are checked in." };
  }
  if (face.prompt) {
    const detail = face.prompt === "look_ahead" ? "Keep still for a moment." : ALTERNATIVE;
    return { tone: "ask", prompt: face.prompt, title: PROMPTS[face.prompt], detail };
  }
  if (FOR_THE_DESK.includes(face.reason)) {
    return { tone: "warn", title: "Please see the front desk", detail: "You are not checked in." };
  }
  if (width(face) < FAR * frameWidth) return { tone: "busy", title: "Come closer" };
  if (face.state === "pending" || face.reason === "poor_photo") {
    return { tone: "busy", title: face.advice ?? "Hold still…" };
  }
  const title = face.liveness === "unsure" ? "Not checked in" : "Not recognised";
  return { tone: "warn", title, detail: face.advice ?? ASK_AT_THE_DESK };
}
