// A drawing of each move, as the person sees it in a mirror.

import { svg } from "../dom.js";

const HEAD = "M60 6c22 0 32 16 32 40s-14 48-32 48-32-24-32-48 10-40 32-40z";
const EYES = "M47 41v5M73 41v5";
const NOSE = "M60 48v12";
const LIPS = "M50 73q10 6 20 0";
const TURNED_LEFT = "M37 41v5M57 41v5M46 48l-7 13h7M40 74q8 4 16-1M21 50H3m8-9-9 9 9 9";

const FEATURES = {
  look_ahead: { d: EYES + NOSE + LIPS },
  turn_left: { d: TURNED_LEFT },
  turn_right: { d: TURNED_LEFT, transform: "matrix(-1 0 0 1 120 0)" },
  open_mouth: { d: `${EYES}M60 46v9M60 63a9 11 0 0 0 0 22a9 11 0 0 0 0-22` },
  close_eyes: { d: `M39 43q7 7 14 0M67 43q7 7 14 0${NOSE}${LIPS}` },
};

export function pictureOf(prompt) {
  const drawing = { class: "move", viewBox: "0 0 120 100", "aria-hidden": "true" };
  return svg("svg", drawing, svg("path", { d: HEAD }), svg("path", FEATURES[prompt]));
}
