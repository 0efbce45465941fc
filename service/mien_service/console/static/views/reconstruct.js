import { call, photoFields, session } from "../api.js";
import { fill, h } from "../dom.js";
import { photoSource } from "../photo-source.js";
import { Stage } from "../stage.js";
import { button, errorBox, heading, latest, muted } from "../widgets.js";

const MODES = {
  coded: ["Coded", "Redrawn from the numbers alone"],
  shape_free: ["Shape-free", "Warped to the mean shape"],
  standardised: ["Standardised", "Pose, expression and light suppressed"],
};
const KINDS = { shape: "Shape", grey: "Grey" };
const SLIDERS = 6;

export function reconstructView(signal) {
  const [errors, guard] = errorBox();
  const panels = h("div", { class: "panels" });
  const editor = h("section", { class: "card editor" });
  const geometry = call("GET", "models/active", { signal }).then((version) => version.geometry);
  const onchange = () => session.photo && show(session.photo);
  const long = h("input", { type: "checkbox", onchange });

  const showMean = async () => {
    const { deviations } = await geometry;
    const mean = { shape: deviations.shape.map(() => 0), grey: deviations.grey.map(() => 0) };
    fill(editor, modeEditor(mean, deviations, guard));
  };
  const reconstruct = guard(latest(async (signal, stage) => {
    fill(panels, figure(stage.element, "Photo", "Click a nose to choose a face"));
    // If this photo is refused, the person before must not stay in the editor.
    await showMean();
    const fields = { ...photoFields(stage.photo), length: long.checked ? "long" : "short" };
    const replies = await Promise.all(Object.keys(MODES).map((mode) =>
      call("POST", "reconstruct", { form: { ...fields, mode }, signal })));
    panels.append(...replies.map((reply) => figure(drawing(reply), ...MODES[reply.mode])));
    fill(editor, modeEditor(replies[0].parameters, (await geometry).deviations, guard));
  }));
  const show = (photo) => {
    session.photo = photo;
    const stage = new Stage(photo, () => reconstruct(stage));
    reconstruct(stage);
  };
  if (session.photo) show(session.photo);
  else guard(showMean)();

  return [
    heading("Reconstruct", "The model codes a face in a few numbers, and redraws it from them."),
    h("section", { class: "card stack" },
      panels, errors, photoSource(([file]) => show({ file }), { signal }),
      h("label", { class: "actions" }, long, "Use the long code, for a closer likeness")),
    editor,
  ];
}

const figure = (picture, title, note) =>
  h("figure", {}, picture, h("figcaption", {}, h("strong", {}, title), muted(note)));

const drawing = ({ image, mode }) =>
  h("img", { class: "drawing", src: `data:image/png;base64,${image}`, alt: MODES[mode][0] });

/** Sliders along the first modes, in standard deviations, and the face that they describe. */
function modeEditor(start, deviations, guard) {
  const parameters = structuredClone(start);
  const picture = h("div");
  const redraw = guard(coalesced(async () => {
    fill(picture, drawing(await call("POST", "reconstruct", { json: { parameters } })));
  }));

  const slider = (kind, index) => {
    const deviation = deviations[kind][index];
    const value = start[kind][index] / deviation;
    const readout = h("span", { class: "number" }, value.toFixed(1));
    const oninput = ({ target }) => {
      parameters[kind][index] = target.valueAsNumber * deviation;
      fill(readout, target.valueAsNumber.toFixed(1));
      redraw();
    };
    const name = `${KINDS[kind]} ${index + 1}`;
    const range = { type: "range", min: -3, max: 3, step: 0.1, value, "aria-label": name, oninput };
    return h("label", { class: "slider" }, name, h("input", range), readout);
  };
  const sliders = h("div", { class: "sliders" });
  const reset = () => {
    Object.assign(parameters, structuredClone(start));
    fill(sliders, Object.keys(KINDS).map((kind) =>
      h("div", {}, start[kind].slice(0, SLIDERS).map((_, index) => slider(kind, index)))));
    redraw();
  };
  reset();

  const lists = Object.entries(start).filter(([, values]) => values);
  const numbers = new Intl.ListFormat("en-GB").format(
    lists.map(([kind, values]) => `${values.length} ${kind}`));
  return [
    picture,
    h("div", { class: "stack" },
      h("div", { class: "spread" }, h("h2", {}, "Move along the modes"), button("Reset", reset)),
      muted(`This face is ${numbers} numbers. The sliders move the first, in standard deviations.`),
      sliders),
  ];
}

/** Calls made while the task runs become one more run, so a drag never piles up requests. */
function coalesced(task) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
