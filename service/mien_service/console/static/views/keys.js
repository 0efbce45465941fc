// The keys of doors, and those of people and programs.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, listed } from "../format.js";
import { icon } from "../icons.js";
import { session } from "../session.js";
import { collectionChoice } from "../ui/collection-picker.js";
import { agreed, ask } from "../ui/dialogs.js";
import { attempt, poll, toast } from "../ui/feedback.js";
import { checkbox, choice, field } from "../ui/forms.js";
import { copyable, showOnce } from "../ui/secrets.js";
import { PagedTable } from "../ui/table.js";
import { actions, badge, button, card, notice } from "../ui/widgets.js";

const POLL_MS = 15_000;
const NO_LIVENESS = "The active model has no liveness check, so a printed photo can pass at any door.";
const SCOPES = { admin: "everything", enrol: "enrol", identify: "identify", arrivals: "see arrivals", metrics: "read metrics" };
const ROLES = [
  ["enrol,identify,arrivals", "Front desk: enrol, try photos and see arrivals"],
  ["arrivals", "Attendance: see arrivals only"],
  ["enrol", "Enrolment only"],
  ["metrics", "Monitoring: read metrics"],
  ["admin", "Administrator: everything"],
];

export function doorsView({ signal }) {
  const warning = h("div", { class: "stack" });
  attempt(async () => {
    const { liveness } = await call("GET", "models/active", { signal });
    const models = h("a", { href: "#models" }, "Models");
    fill(warning, !liveness && notice("warn", NO_LIVENESS, " To get one, add hybrid under ", models, "."));
  });
  const doors = keyTable({
    chosen: ({ is_door }) => is_door,
    columns: { Liveness: livenessBadge },
    empty: () => "There is no door yet. Add one for each camera or tablet.",
    signal,
  });
  const add = async () => {
    const submit = (values) => call("POST", "keys", { json: { ...values, scopes: ["identify"], decision_only: true } });
    const door = await ask({ title: "Add a door", verb: "Add", submit },
      nameField({ placeholder: "Front door" }), await collectionChoice(session.collection), livenessFields({ require_live: true }));
    if (door) await Promise.all([doors.reload(), showSetUp(door)]);
  };
  const tools = button([icon("add"), "Add a door"], add, { class: "primary" });
  const purpose = "Each door has a key of its own, which can only ask who is there.";
  return card({ title: "Door keys", purpose, tools }, warning, doors.element);
}

export function keysView({ signal }) {
  const keys = keyTable({
    chosen: ({ is_door }) => !is_door,
    columns: { May: ({ scopes }) => listed(scopes.map((scope) => SCOPES[scope] ?? scope)) },
    empty: () => "There is no other key.",
    signal,
  });
  const add = async () => {
    const submit = (json) => call("POST", "keys", { json });
    const key = await ask({ title: "Add a key", verb: "Add", submit },
      nameField({ placeholder: "Reception" }), choice("Role", { name: "scopes" }, ROLES),
      await collectionChoice(session.collection, "Doors, events, models and metrics need a key for all collections."));
    if (key) await Promise.all([keys.reload(), showOnce(`The key for ${key.name}`, copyable("Key", key.key))]);
  };
  const tools = button([icon("add"), "Add a key"], add, { class: "primary" });
  return card({ title: "Other keys", purpose: "For signing in here, and for programs.", tools }, keys.element);
}

function keyTable({ chosen, columns, empty, signal }) {
  const act = (verb, task, key, attributes) =>
    button(verb, async () => await task(key) && keys.reload(), { class: "small", "aria-label": `${verb} ${key.name}`, ...attributes });
  const keys = new PagedTable({
    columns: {
      Name: ({ id, name }) => [h("strong", { dir: "auto" }, name), id === session.key.id && [" ", badge("You")]],
      Collection: ({ collection }) => collection ?? "All",
      ...columns,
      "Last seen": ({ seen }) => seen,
      "": (key) => key.revoked_at
        ? badge("Revoked")
        : actions(act("Edit", edit, key), act("Revoke", revoke, key, { class: "small danger" })),
    },
    read: async (_, signal) => {
      const { items } = await call("GET", "keys", { signal });
      const inUseFirst = items.filter(chosen).sort((a, b) => Boolean(a.revoked_at) - Boolean(b.revoked_at));
      return { items: inUseFirst.map((key) => ({ ...key, seen: key.last_seen_at ? ago(key.last_seen_at) : "Never" })) };
    },
    empty,
    signal,
  });
  keys.reload();
  poll(signal, POLL_MS, () => keys.refresh());
  return keys;
}

function edit(key) {
  const submit = (_, json) => call("PATCH", `keys/${key.id}`, { json });
  return ask({ title: `Edit ${key.name}`, verb: "Save", submit },
    nameField({ value: key.name }), key.is_door && livenessFields(key));
}

async function revoke({ id, name, is_door }) {
  const consequence = [
    is_door ? "This door stops recognising people at once." : "Whoever uses this key is locked out at once.",
    id === session.key.id && " You are signed in with it.",
    " This cannot be undone.",
  ];
  if (!await agreed(`Revoke ${name}?`, consequence, "Revoke")) return false;
  await call("DELETE", `keys/${id}`);
  toast(`${name} was revoked.`);
  return true;
}

const nameField = (attributes) => field("Name", { name: "name", required: true, maxlength: 200, ...attributes });

const livenessFields = ({ require_live, allow_unsure }) => [
  checkbox("Require a live face", { name: "require_live", checked: require_live },
    "A printed photo that is held up to the camera is refused."),
  checkbox("Accept faces that cannot be checked", { name: "allow_unsure", checked: allow_unsure },
    "For an infra-red camera. A black-and-white print can then pass too."),
];

function livenessBadge({ require_live, watch_requires_live, allow_unsure, notice: lacksCheck, revoked_at }) {
  if (revoked_at) return null;
  if (lacksCheck || !watch_requires_live) return badge("Not checked", "warn");
  if (!require_live) return badge("On video only", "warn");
  return allow_unsure ? badge("Where possible", "warn") : badge("Required", "good");
}

function showSetUp({ name, key, notice: lacksCheck }) {
  const service = new URL(".", location.href).href;
  const kiosk = `${service}kiosk#key=${encodeURIComponent(key)}`;
  const https = location.protocol === "https:" ? "" : " On another device, the camera needs an https:// address.";
  return showOnce(`Set up ${name}`,
    lacksCheck && notice("warn", NO_LIVENESS),
    copyable("Link for a tablet", kiosk,
      [h("a", { href: kiosk, target: "_blank" }, "Open it"), ` on the tablet at the door.${https}`]),
    copyable("Command for a camera", `MIEN_API_KEY=${key} mien watch rtsp://CAMERA --url ${service}`,
      "Put in the camera's address, and run it on a computer that stays on."),
    copyable("Key", key));
}
