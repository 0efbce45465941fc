import { svg } from "./dom.js";

const PATHS = {
  identify: "M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5M9 9v1.5M15 9v1.5M8.5 15q3.5 3 7 0",
  enrol: "M6 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M3 21q0-6 7-6t7 6M20 7v6M17 10h6",
  reconstruct: "M3 6h18M3 12h18M3 18h18M8 4v4M16 10v4M11 16v4",
  subjects: "M5 8a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0M2 20q0-5 6.5-5T15 20M16 5q5 3 0 6M18 15q4 1 4 5",
  models: "M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",
  camera: "M3 7h4l2-3h6l2 3h4v13H3zM8.5 13a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  close: "M6 6l12 12M18 6L6 18",
};

export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
