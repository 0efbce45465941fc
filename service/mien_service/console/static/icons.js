import { svg } from "./dom.js";

const PATHS = {
  activity: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7v5l3.5 2",
  people:
    "M5 8a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0M2 20q0-5 6.5-5T15 20M16 5q5 3 0 6M18 15q4 1 4 5",
  enrol: "M6 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M3 21q0-6 7-6t7 6M20 7v6M17 10h6",
  identify: "M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5M9 9v1.5M15 9v1.5M8.5 15q3.5 3 7 0",
  doors: "M3 21h18M6 21V3h12v18M14.5 11.5v1.5",
  settings: "M3 6h18M3 12h18M3 18h18M8 4v4M16 10v4M11 16v4",
  camera: "M3 7h4l2-3h6l2 3h4v13H3zM8.5 13a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  download: "M12 4v12M7 11l5 5 5-5M4 16v4h16v-4",
  folder: "M3 5h7l2 3h9v12H3z",
  add: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
};

export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
