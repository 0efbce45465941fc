import { call } from "../api.js";
import { fill } from "../dom.js";
import { ago } from "../format.js";
import { session } from "../session.js";
import { latest } from "../tasks.js";
import { cameraStatus } from "../ui/camera-status.js";
import { agreed, ask } from "../ui/dialogs.js";
import { attempt, poll, toast } from "../ui/feedback.js";
import { choice, field } from "../ui/forms.js";
import { PagedTable } from "../ui/table.js";
import { actions, addButton, badge, card, rowButton, stack, strong } from "../ui/widgets.js";
import { doorKeys, livenessFields, makeDoorKey, showSetUp } from "./door-keys.js";
import { admits, rulesEditor } from "./door-rules.js";
import { zoneOffer } from "./time-zone.js";

const POLL_MS = 5000;
const DIRECTIONS = { in: "Way in", out: "Way out" };

export function doorsView({ signal }) {
  const keys = session.managesServer ? doorKeys(signal) : null;
  const offer = stack();
  async function change(task, door) {
    if (await task(door, signal)) await Promise.all([doors.reload(), keys?.reload()]);
  }
  const doors = new PagedTable({
    columns: {
      Name: ({ name }) => strong(name),
      Collection: ({ collection, deserted }) => [
        collection,
        deserted && [" ", badge("Nobody is enrolled", "warn")],
      ],
      Direction: ({ direction }) => DIRECTIONS[direction] ?? "None",
      Admits: admits,
      Camera: cameraStatus,
      "Last arrival": ({ arrived }) => arrived,
      "": (door) =>
        actions(
          rowButton("Edit", door.name, () => change(edit, door)),
          keys && rowButton("New key", `for ${door.name}`, () => change(keys.add, door)),
          rowButton("Remove", door.name, () => change(remove, door), "danger"),
        ),
    },
    read: readDoors,
    empty: () => "There is no door yet. Add one for each camera or tablet.",
    signal,
  });
  doors.reload();
  poll(signal, POLL_MS, () => doors.refresh());
  attempt(async () => fill(offer, await zoneOffer(session.collection, signal)));
  const tools = addButton("Add a door", () => change(add));
  const purpose = "Who may pass where, and when.";
  return [card({ title: "Doors", purpose, tools }, offer, doors.element), keys?.card];
}

async function readDoors(_, signal) {
  const [doors, collections] = await Promise.all(
    ["doors", "collections"].map((path) => call("GET", path, { signal })),
  );
  const peopled = collections.items.filter(({ subjects }) => subjects).map(({ name }) => name);
  const items = doors.items.map((door) => ({
    ...door,
    deserted: !peopled.includes(door.collection),
    arrived: door.last_arrival_at ? ago(door.last_arrival_at) : "Never",
  }));
  return { items };
}

async function add(_, signal) {
  const { fields, read } = await doorFields({ collection: session.collection }, signal);
  let door;
  const submit = async ({ name, collection, direction, ...liveness }) => {
    const json = { name, collection, direction, allow: read() };
    door = await call(door ? "PATCH" : "POST", door ? `doors/${door.id}` : "doors", { json });
    return session.managesServer ? makeDoorKey(door, { name, ...liveness }) : door;
  };
  const made = await ask(
    { title: "Add a door", verb: "Add", submit },
    fields,
    session.managesServer && livenessFields(),
  );
  if (made?.key) showSetUp(made);
  return door;
}

async function edit(door, signal) {
  const { fields, read } = await doorFields(door, signal);
  const opened = JSON.stringify(read());
  const submit = (_, json) => {
    // Unchanged rules are not sent, lest they undo what somebody else has saved meanwhile.
    if (JSON.stringify(read()) !== opened) json.allow = read();
    return call("PATCH", `doors/${door.id}`, { json });
  };
  return ask({ title: `Edit ${door.name}`, verb: "Save", submit }, fields);
}

async function remove({ id, name }) {
  const loss = "It stops working at once, and keys with no other door are revoked. Arrivals stay.";
  if (!(await agreed(`Remove ${name}?`, loss, "Remove"))) return false;
  await call("DELETE", `doors/${id}`);
  toast(`${name} was removed.`);
  return true;
}

async function doorFields(door, signal) {
  const { items: collections } = await call("GET", "collections", { signal });
  const names = new Set([...collections.map(({ name }) => name), door.collection]);
  const rules = rulesEditor(door.allow);
  const offerGroups = latest(signal, async (signal, collection) => {
    const { items } = await call("GET", "groups", { query: { collection }, signal });
    const zone = collections.find(({ name }) => name === collection)?.time_zone;
    rules.offer({ groups: items.map(({ name }) => name), zone: zone ?? "the server's time zone" });
  });
  await offerGroups(door.collection);
  const fields = [
    field("Name", {
      name: "name",
      value: door.name,
      required: true,
      maxlength: 200,
      placeholder: "Front door",
    }),
    choice(
      "Collection",
      {
        name: "collection",
        value: door.collection,
        onchange: ({ target }) => attempt(() => offerGroups(target.value)),
      },
      [...names],
      "The door knows only the people in this one.",
    ),
    choice(
      "Direction",
      { name: "direction", value: door.direction ?? "" },
      [["", "None"], ...Object.entries(DIRECTIONS)],
      "For hours and the roll call. Give one only to doors that enter or leave the site.",
    ),
    rules.element,
  ];
  return { fields, read: rules.read };
}
