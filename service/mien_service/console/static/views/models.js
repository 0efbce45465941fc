import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { agreed, badge, button, day, errorBox, heading, muted } from "../widgets.js";

const TONES = { active: "good", activating: "warn", deriving: "warn" };
const POLL_MS = 1500;

export function modelsView(signal) {
  const [errors, guard] = errorBox();
  const list = h("div", { class: "versions" });
  const meters = new Map();
  let drawn;

  async function refresh() {
    const { items } = await call("GET", "models", { signal });
    // Progress alone is updated in place, so that a poll does not take the keyboard's focus away.
    const states = JSON.stringify(items.map(({ name, state, pinned, lost }) => [name, state, pinned, lost]));
    if (states !== drawn) {
      for (const { name } of items) meters.set(name, h("div", { class: "meter" }));
      fill(list, items.map((version) => card(version, meters.get(version.name), act)));
      drawn = states;
    }
    for (const { name, progress } of items) fill(meters.get(name), progress && meter(progress));
  }
  const act = guard(async (method, path, json) => {
    await call(method, path ? `models/${path}` : "models", { json });
    await refresh();
  });

  guard(refresh)();
  const timer = setInterval(() => refresh().catch(() => {}), POLL_MS); // The next poll tries again.
  signal.addEventListener("abort", () => clearInterval(timer));
  return [
    heading("Models", "A new version learns everybody from their stored faces. Nobody enrols again.",
      button("Roll back", () => act("POST", "rollback?wait=1"))),
    errors,
    list,
    muted("Other versions are added on the server, with ", h("code", {}, "mien models add"),
      " or ", h("code", {}, "mien models import FILE"), "."),
  ];
}

function card(version, progress, act) {
  const { name, state, pinned } = version;
  const path = encodeURIComponent(name);
  const retire = async () => {
    const consequence = "Its matrices and templates are deleted.";
    if (await agreed(`Retire ${name}?`, consequence, "Retire")) act("POST", `${path}/retire`);
  };
  const addHybrid = async ({ currentTarget: pressed }) => {
    Object.assign(pressed, { disabled: true, textContent: "Fetching and calibrating…" });
    await act("POST", "", { kind: "hybrid", activate: true });
    Object.assign(pressed, { disabled: false, textContent: "Switch to hybrid" });
  };
  return h("article", { class: "card stack", "aria-label": name },
    h("div", { class: "spread" },
      h("h2", {}, name),
      h("span", {}, pinned && badge("pinned"), badge(state, TONES[state]))),
    version.notice && h("p", { role: "note" }, version.notice.replaceAll("`", "")),
    version.notice && h("div", { class: "actions" }, button("Switch to hybrid", addHybrid, { class: "primary" })),
    version.lost?.length > 0 && h("p", { role: "note" }, "This version can read no photo of ",
      version.lost.map(({ subject }) => subject).join(", "), ". Enrol another photo of each."),
    progress,
    h("dl", { class: "facts" },
      h("dt", {}, "Cues"), h("dd", {}, version.cues.join(", ")),
      h("dt", {}, "Added"), h("dd", {}, day(version.created_at)),
      h("dt", {}, "Licence"), h("dd", {}, version.licence),
      h("dt", {}, "SHA-256"), h("dd", {}, h("code", {}, version.sha256))),
    h("details", {},
      h("summary", {}, "Credits and notes"), [...version.credits, version.notes].map((text) => muted(text))),
    !["active", "retired"].includes(state) && h("div", { class: "actions" },
      button("Activate", () => act("POST", `${path}/activate?wait=1`), { class: "primary" }),
      button(pinned ? "Unpin" : "Pin", () => act("PATCH", path, { pinned: !pinned })),
      button("Retire", retire, { class: "danger" })));
}

const meter = ({ total, derived, failed }) => [
  h("progress", { max: total || 1, value: total ? derived : 1, "aria-label": "Photos derived" }),
  muted(`${derived} of ${total} photos derived`, failed > 0 && `, ${failed} failed`),
];
