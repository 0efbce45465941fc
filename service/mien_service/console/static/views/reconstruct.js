import { call, Problem, photoFields } from "../api.js";
import { fill, h } from "../dom.js";
import { listed } from "../format.js";
import { coalesced, latest } from "../tasks.js";
import { attempt, errorBox } from "../ui/feedback.js";
import { checkbox } from "../ui/forms.js";
import { photoSource } from "../ui/photo-source.js";
import { Stage } from "../ui/stage.js";
import { button, card, muted, stack, strong, working } from "../ui/widgets.js";

const MODES = {
  coded: ["Coded", "Redrawn from the numbers alone"],
  shape_free: ["Shape-free", "Warped to the mean shape"],
  standardised: ["Standardised", "Pose, expression and light suppressed"],
};
const KINDS = { shape: "Shape", grey: "Grey" };
const SLIDERS = 6;

export function reconstructView({ signal }) {
  const errors = errorBox();
  const [panels, drawings] = [h("div", { class: "panels" }), h("div", { class: "drawings" })];
  const editor = h("div", { class: "stack editor" });
  const redraw = () => attempt(reconstruct, errors);
  const long = checkbox("Use the long code, for a closer likeness", { onchange: redraw });
  let stage = null;

  const reconstruct = latest(signal, async (current) => {
    fill(drawings);
    const { geometry } = await call("GET", "models/active", { signal: current });
    if (!geometry) throw new Problem({ code: "starting" });
    const { deviations } = geometry;
    // If this photo is refused, the person before must not stay in the editor.
    fill(
      editor,
      modeEditor(
        { shape: deviations.shape.map(() => 0), grey: deviations.grey.map(() => 0) },
        deviations,
      ),
    );
    if (!stage) return;
    const waiting = working("Drawing…");
    fill(drawings, waiting);
    const fields = { ...photoFields(stage.photo), length: long.control.checked ? "long" : "short" };
    const draw = (mode) =>
      call("POST", "reconstruct", { form: { ...fields, mode }, signal: current });
    const replies = await Promise.all(Object.keys(MODES).map(draw)).finally(() => waiting.remove());
    fill(
      drawings,
      replies.map((reply) => figure(drawing(reply), ...MODES[reply.mode])),
    );
    fill(editor, modeEditor(replies[0].parameters, deviations));
  });
  const show = ([file]) => {
    stage = new Stage({ file }, redraw);
    fill(panels, figure(stage.element, "Photo", "Click a nose to choose a face"), drawings);
    redraw();
  };

  redraw();
  const purpose = "The model codes a face in a few numbers, and redraws it from them.";
  return [
    card({ title: "Reconstruct", purpose }, panels, errors, photoSource(show, { signal }), long),
    editor,
  ];
}

const figure = (picture, title, note) =>
  h("figure", {}, picture, h("figcaption", {}, strong(title), muted(note)));

const drawing = ({ image, mode }) =>
  h("img", { class: "drawing", src: `data:image/png;base64,${image}`, alt: MODES[mode][0] });

/** Sliders along the first modes, in standard deviations, and the face that they describe. */
function modeEditor(start, deviations) {
  const parameters = structuredClone(start);
  const [picture, errors] = [h("div", { class: "face" }), errorBox()];
  const redraw = coalesced(() =>
    attempt(async () => {
      fill(picture, drawing(await call("POST", "reconstruct", { json: { parameters } })));
    }, errors),
  );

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
    fill(
      sliders,
      Object.keys(KINDS).map((kind) =>
        h(
          "div",
          {},
          start[kind].slice(0, SLIDERS).map((_, index) => slider(kind, index)),
        ),
      ),
    );
    redraw();
  };
  reset();

  const lists = Object.entries(start).filter(([, values]) => values);
  const numbers = listed(lists.map(([kind, values]) => `${values.length} ${kind}`));
  const purpose = `This face is ${numbers} numbers. The sliders move the first, in standard deviations.`;
  return card(
    { title: "Move along the modes", purpose, tools: button("Reset", reset) },
    h("div", { class: "modes" }, picture, stack(sliders, errors)),
  );
}
