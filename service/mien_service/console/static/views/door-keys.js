// The keys of tablets and cameras.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { ask } from "../ui/dialogs.js";
import { attempt } from "../ui/feedback.js";
import { checkbox, choice } from "../ui/forms.js";
import { copyable, showOnce } from "../ui/secrets.js";
import { badge, card, link, notice, stack } from "../ui/widgets.js";
import { keyNameField, keyTable, lastDayField, withExpiry } from "./key-table.js";

const NO_LIVENESS =
  "The active model has no liveness check. A key that requires a live face lets nobody in, " +
  "except by prompts on a tablet.";

export function doorKeys(signal) {
  const keys = keyTable({
    includes: ({ is_door }) => is_door,
    columns: { Door: doorsOf, Liveness: livenessBadge },
    target: ({ name }) => `the key ${name}`,
    editable: async (key) => [livenessFields(key), await otherDoorsField(key)],
    empty: () => "Adding a door makes its first key.",
    signal,
  });
  async function add(door) {
    const submit = (settings) => makeDoorKey(door, settings);
    const key = await ask(
      { title: `A new key for ${door.name}`, verb: "Add", submit },
      keyNameField({ value: door.name }),
      livenessFields(),
      lastDayField(),
    );
    if (key) showSetUp(key);
    return key;
  }
  const purpose = "A door's key can only ask who is there, and only at its own doors.";
  return {
    card: card({ title: "Door keys", purpose }, livenessWarning(signal), keys.element),
    reload: () => keys.reload(),
    add,
  };
}

export const makeDoorKey = ({ id }, settings) =>
  call("POST", "keys", { json: { ...withExpiry(settings), door_id: id } });

export const livenessFields = ({
  require_live = true,
  allow_unsure = false,
  challenge = "when_unsure",
} = {}) => [
  checkbox(
    "Require a live face",
    { name: "require_live", checked: require_live },
    "A print or a screen that is held up to the camera is refused.",
  ),
  choice("A tablet asks people to move", { name: "challenge", value: challenge }, [
    ["when_unsure", "When it cannot tell that they are live"],
    ["always", "Always: slower, and harder to fool"],
    ["never", "Never"],
  ]),
  checkbox(
    "Accept faces that cannot be checked",
    { name: "allow_unsure", checked: allow_unsure },
    "For an infra-red camera. A black-and-white print can then pass too.",
  ),
];

export function showSetUp(key) {
  const service = new URL(".", location.href).href;
  const kiosk = `${service}kiosk#key=${encodeURIComponent(key.key)}`;
  const kioskHelp = [
    h("a", { href: kiosk, target: "_blank" }, "Open it"),
    " on the tablet at the door.",
    location.protocol !== "https:" && " On another device, the camera needs an https:// address.",
  ];
  const command = `MIEN_API_KEY=${key.key} mien watch rtsp://CAMERA --url ${service}`;
  const commandHelp = "Put in the camera's address, and run it on a computer that stays on.";
  return showOnce(
    `Set up ${key.door}`,
    key.notice && notice("warn", NO_LIVENESS),
    copyable("Link for a tablet", kiosk, kioskHelp),
    copyable("Command for a camera", command, commandHelp),
    copyable("Key", key.key),
  );
}

const doorsOf = ({ door, other_door_ids: { length } }) =>
  door && (length ? `${door} and ${length} more` : door);

/** Ticks that keep a hidden field up to date, so that the form sees one value. */
async function otherDoorsField({ collection, door_id, other_door_ids }) {
  const { items } = await call("GET", "doors");
  const place = items.find(({ id }) => id === door_id)?.collection ?? collection;
  const others = items.filter((door) => door.collection === place && door.id !== door_id);
  if (!others.length) return null;
  const list = h("input", { type: "hidden", name: "other_door_ids", value: other_door_ids.join() });
  const onchange = () => {
    const ticked = others.filter((_, index) => ticks[index].control.checked);
    list.value = ticked.map(({ id }) => id).join() || ","; // A blank would mean no change.
  };
  const ticks = others.map(({ id, name }) =>
    checkbox(name, { checked: other_door_ids.includes(id), onchange }),
  );
  const summary = h("summary", {}, "Other doors whose cameras use this key");
  return h("details", { open: other_door_ids.length > 0 }, summary, ticks, list);
}

function livenessWarning(signal) {
  const place = stack();
  const remedy = [" To get one, add hybrid under ", link("models", "Models"), "."];
  attempt(async () => {
    const { liveness } = await call("GET", "models/active", { signal });
    if (!liveness) fill(place, notice("warn", NO_LIVENESS, remedy));
  });
  return place;
}

/** A key has a `notice` while it requires a live face and the active version has no check. */
function livenessBadge(key) {
  if (key.revoked_at) return null;
  if (key.notice) return badge("Cannot be checked", "bad");
  if (!key.watch_requires_live) return badge("Not required", "warn");
  if (!key.require_live) return badge("On video only", "warn");
  return key.allow_unsure ? badge("Where possible", "warn") : badge("Required", "good");
}
