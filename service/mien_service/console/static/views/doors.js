import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { session } from "../session.js";
import { collectionChoice } from "../ui/collection-picker.js";
import { ask } from "../ui/dialogs.js";
import { attempt } from "../ui/feedback.js";
import { checkbox } from "../ui/forms.js";
import { copyable, showOnce } from "../ui/secrets.js";
import { addButton, badge, card, link, notice, stack } from "../ui/widgets.js";
import { keyNameField, keyTable } from "./key-table.js";

const DOOR_KEY = { scopes: ["identify"], decision_only: true };
const NO_LIVENESS =
  "The active model has no liveness check, so a printed photo can pass at any door.";

export function doorsView({ signal }) {
  const doors = keyTable({
    includes: ({ is_door }) => is_door,
    columns: { Liveness: livenessBadge },
    editable: livenessFields,
    empty: () => "There is no door yet. Add one for each camera or tablet.",
    signal,
  });
  async function add() {
    const submit = (values) => call("POST", "keys", { json: { ...values, ...DOOR_KEY } });
    const door = await ask({ title: "Add a door", verb: "Add", submit }, [
      keyNameField({ placeholder: "Front door" }),
      await collectionChoice(session.collection),
      livenessFields({ require_live: true }),
    ]);
    if (!door) return;
    doors.reload();
    await showSetUp(door);
  }
  const tools = addButton("Add a door", add);
  const purpose = "Each door has a key of its own, which can only ask who is there.";
  return card({ title: "Door keys", purpose, tools }, livenessWarning(signal), doors.element);
}

/** The names of the doors' keys that are in use. */
export async function doorNames(signal) {
  const { items } = await call("GET", "keys", { signal });
  return items.filter((key) => key.is_door && !key.revoked_at).map(({ name }) => name);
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

const livenessFields = ({ require_live, allow_unsure }) => [
  checkbox(
    "Require a live face",
    { name: "require_live", checked: require_live },
    "A printed photo that is held up to the camera is refused.",
  ),
  checkbox(
    "Accept faces that cannot be checked",
    { name: "allow_unsure", checked: allow_unsure },
    "For an infra-red camera. A black-and-white print can then pass too.",
  ),
];

/** A key has a `notice` while the active version has no liveness check. */
function livenessBadge(key) {
  if (key.revoked_at) return null;
  if (key.notice || !key.watch_requires_live) return badge("Not checked", "warn");
  if (!key.require_live) return badge("On video only", "warn");
  return key.allow_unsure ? badge("Where possible", "warn") : badge("Required", "good");
}

function showSetUp(door) {
  const service = new URL(".", location.href).href;
  const kiosk = `${service}kiosk#key=${encodeURIComponent(door.key)}`;
  const kioskHelp = [
    h("a", { href: kiosk, target: "_blank" }, "Open it"),
    " on the tablet at the door.",
    location.protocol !== "https:" && " On another device, the camera needs an https:// address.",
  ];
  const command = `MIEN_API_KEY=${door.key} mien watch rtsp://CAMERA --url ${service}`;
  const commandHelp = "Put in the camera's address, and run it on a computer that stays on.";
  return showOnce(
    `Set up ${door.name}`,
    door.notice && notice("warn", NO_LIVENESS),
    copyable("Link for a tablet", kiosk, kioskHelp),
    copyable("Command for a camera", command, commandHelp),
    copyable("Key", door.key),
  );
}
