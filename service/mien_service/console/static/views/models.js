import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { count, day, time } from "../format.js";
import { icon } from "../icons.js";
import { agreed, ask } from "../ui/dialogs.js";
import { attempt, errorBox, poll } from "../ui/feedback.js";
import { checkbox, choice } from "../ui/forms.js";
import {
  actions,
  badge,
  button,
  card,
  facts,
  muted,
  notice,
  paragraph,
  progress,
  withCode,
} from "../ui/widgets.js";
import { cannotRead } from "../words.js";

const TONES = { active: "good", activating: "warn", deriving: "warn" };
const POLL_MS = 1500;
const CHOICES = [
  ["hybrid", "Hybrid, with the default network"],
  ["hybrid auraface", "Hybrid, with AuraFace"],
  ["hybrid dlib", "Hybrid, with dlib's network"],
  ["flexible", "Flexible, the classical model"],
  ["paper", "The system as published"],
];

export function modelsView({ signal }) {
  const errors = errorBox();
  const [tools, list] = [actions(), h("div", { class: "versions" })];
  const installation = h("div");
  const meters = new Map();
  let drawn;

  async function refresh() {
    const { items, installing } = await call("GET", "models", { signal });
    // Progress alone is updated in place, so that a poll does not take the keyboard's focus away.
    const states = JSON.stringify(items.map((version) => ({ ...version, progress: null })));
    if (states !== drawn) draw(items.toReversed().sort(activeFirst));
    drawn = states;
    for (const version of items)
      fill(meters.get(version.name), version.state !== "retired" && meter(version.progress));
    fill(installation, installing && installingMeter(installing));
    fill(errors);
  }
  function draw(versions) {
    const active = versions.find(({ state }) => state === "active");
    const previous = versions.find((version) => version.previous);
    const act = (label, task, attributes) =>
      button(label, () => task().finally(refresh), attributes);
    for (const { name } of versions) meters.set(name, h("div"));
    fill(
      list,
      versions.map((version) =>
        versionCard(version, meters.get(version.name), controls(version, active, act)),
      ),
    );
    fill(tools, [
      previous && act(`Roll back to ${previous.name}`, () => activate(previous, "Roll back to")),
      act([icon("add"), "Add a version"], add, { class: "primary" }),
    ]);
  }

  attempt(refresh, errors);
  poll(signal, POLL_MS, refresh);
  const purpose = "A new version learns everybody from their stored faces. Nobody enrols again.";
  return [card({ title: "Models", purpose, tools }, errors, installation), list];
}

const activeFirst = (a, b) => Number(b.state === "active") - Number(a.state === "active");

function controls(version, active, act) {
  const { name, state, pinned } = version;
  if (state === "active" || state === "retired") return null;
  // Choosing the active version again calls off a switch.
  if (state === "activating")
    return active && act("Cancel the switch", () => call("POST", `models/${active.name}/activate`));
  return [
    act("Activate", () => activate(version, "Switch to"), { class: "primary" }),
    act(pinned ? "Unpin" : "Pin", () =>
      call("PATCH", `models/${name}`, { json: { pinned: !pinned } }),
    ),
    act("Retire", () => retire(version), { class: "danger" }),
  ];
}

function versionCard(version, meter, buttons) {
  const { name, state, pinned, lost, networks } = version;
  return h("article", { class: "card stack", "aria-label": name }, [
    h("div", { class: "spread" }, [
      h("h2", {}, name),
      h("span", {}, pinned && badge("pinned"), badge(state, TONES[state])),
    ]),
    version.notice && notice("warn", withCode(version.notice)),
    lost?.length > 0 && notice("bad", cannotRead(lost)),
    meter,
    facts({
      Cues: version.cues.join(", "),
      Liveness: version.liveness ? "checked" : "not checked",
      Networks:
        networks.length > 0 &&
        networks.map(({ name, graph, provider }) =>
          paragraph(`${name}: ${graph}, on ${provider.replace("ExecutionProvider", "")}`),
        ),
      Added: day(version.created_at),
      Licence: version.licence,
    }),
    h("details", {}, [
      h("summary", {}, "Credits and notes"),
      [...version.credits, version.notes].map((text) => muted(text)),
      muted("SHA-256: ", h("code", {}, version.sha256)),
    ]),
    actions(buttons),
  ]);
}

const meter = ({ total, derived, failed }) =>
  progress(derived, total, [
    `${derived.toLocaleString()} of ${count(total, "photo")} read`,
    failed > 0 && `, ${failed} unreadable`,
  ]);

function installingMeter({ stage, received, total, summary, due_at: due }) {
  if (stage === "downloading") return progress(received, total, summary);
  const next = stage === "waiting" && ` The next attempt is at ${time(due)}.`;
  return muted(summary, next);
}

async function activate({ name, warning }, verb) {
  const consequence = [
    "Every door will use it, as soon as it has read all the stored photos.",
    warning && ` ${warning}`,
  ];
  if (await agreed(`${verb} ${name}?`, consequence, "Switch", "primary"))
    await call("POST", `models/${name}/activate?wait=1`);
}

async function retire({ name }) {
  const consequence = "It is deleted with all that it has learnt. The stored photos stay.";
  if (await agreed(`Retire ${name}?`, consequence, "Retire"))
    await call("POST", `models/${name}/retire`);
}

async function add() {
  async function submit({ version, activate }) {
    const [kind, network] = version.split(" ");
    const added = await call("POST", "models", { json: { kind, network } });
    return { added, switching: activate && added.state !== "active" };
  }
  const answer = await ask({ title: "Add a version", verb: "Add", submit }, [
    choice(
      "Version",
      { name: "version" },
      CHOICES,
      "Hybrid recognises people best. Fetching and testing it can take some minutes.",
    ),
    checkbox("Switch to it when it is ready", { name: "activate", checked: true }),
    muted(
      "A file of your own is added on the server, with ",
      h("code", {}, "mien models import FILE"),
      ".",
    ),
  ]);
  if (!answer?.switching) return;
  // Only now is it known whether the version has a liveness check.
  if (answer.added.warning) await activate(answer.added, "Switch to");
  else await call("POST", `models/${answer.added.name}/activate?wait=1`);
}
