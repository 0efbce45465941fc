// What the kiosk says. It speaks to the nearest face alone, and names nobody else.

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

export const noCamera = (detail) => ({ tone: "bad", title: "The camera is off", detail });

const width = ({ box: [left, , right] }) => right - left;

export function nearest(faces) {
  return faces.reduce((best, face) => (width(face) > width(best) ? face : best), faces[0]);
}

/** `repeat` says that this person had arrived already, a moment ago. */
export function promptFor(face, frameWidth, repeat) {
  if (face.state === "match") {
    const name = face.label ?? face.subject;
    return repeat
      ? { tone: "good", name, title: "You are already checked in" }
      : { tone: "good", name, title: "Welcome", detail: "You are checked in." };
  }
  if (width(face) < FAR * frameWidth) return { tone: "busy", title: "Come closer" };
  if (face.state === "pending" || face.reason === "poor_photo") {
    return { tone: "busy", title: face.advice ?? "Hold still…" };
  }
  return { tone: "warn", title: "Not recognised", detail: face.advice ?? ASK_AT_THE_DESK };
}
