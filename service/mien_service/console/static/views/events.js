// Where arrivals are announced: webhooks and MQTT brokers.

import { call } from "../api.js";
import { count, dayAndTime, listed } from "../format.js";
import { icon } from "../icons.js";
import { collectionChoice } from "../ui/collection-picker.js";
import { agreed, ask, closed, openDialog } from "../ui/dialogs.js";
import { poll, toast } from "../ui/feedback.js";
import { checkbox, choice, field, fieldRow } from "../ui/forms.js";
import { copyable, showOnce } from "../ui/secrets.js";
import { PagedTable } from "../ui/table.js";
import { actions, badge, button, card, muted, rowButton, strong } from "../ui/widgets.js";

const POLL_MS = 2000;
/** What a target may ask for beside arrivals. */
const EXTRAS = [
  { types: ["denied"], noun: "refusals of known people" },
  { types: ["unknown"], noun: "unknown visits" },
  { types: ["spoof"], noun: "spoofs" },
  { types: ["camera.offline", "camera.online"], noun: "cameras going offline and online" },
];
const DEFAULTS = {
  name: null,
  collection: null,
  door: null,
  events: [],
  fresh_seconds: 60,
  send_late: true,
};
const STATES = {
  delivered: ["Delivered", "good"],
  pending: ["Waiting", "warn"],
  failed: ["Failed", "bad"],
};

const KINDS = [
  {
    path: "webhooks",
    title: "Webhooks",
    noun: "a webhook",
    purpose: "Mien calls each address when somebody arrives, with a signed message.",
    example: "https://example.org/arrivals",
    login: () => [],
    fields: () => [],
  },
  {
    path: "mqtt",
    title: "MQTT",
    noun: "a broker",
    purpose:
      "Mien publishes arrivals to each broker, where Home Assistant finds the doors by itself.",
    example: "mqtt://homeassistant.local",
    login: (placeholder) =>
      fieldRow(
        field("User name", { name: "username", placeholder }),
        field("Password", {
          name: "password",
          type: "password",
          autocomplete: "new-password",
          placeholder,
        }),
      ),
    fields: () => [
      field("Topic", { name: "topic", value: "mien", required: true }),
      checkbox("Announce the doors to Home Assistant", { name: "home_assistant", checked: true }),
    ],
  },
];

export const eventsView = ({ signal }) => KINDS.map((kind) => targetsCard(kind, signal));

function targetsCard(kind, signal) {
  const thenReload = (task) => async () => {
    await task();
    await targets.reload();
  };
  const act = (verb, task, target, tone) => {
    const run = () => task(`${kind.path}/${target.id}`, titleOf(target), signal);
    return rowButton(verb, titleOf(target), thenReload(run), tone);
  };
  const targets = new PagedTable({
    columns: {
      Address: (target) => [
        strong(titleOf(target)),
        titleOf(target) !== target.url && muted(target.url),
      ],
      Sends: ({ events, door, collection }) => [
        listed(["Arrivals", ...extrasIn(events).map(({ noun }) => noun)]),
        door && ` at ${door}`,
        collection && ` in ${collection}`,
      ],
      "Last delivery": ({ last_delivery, pending }) => [
        last_delivery ? outcome(last_delivery) : "None yet",
        pending > 0 && muted(`${count(pending, "event")} waiting`),
      ],
      "": (target) =>
        actions(
          act("Test", test, target),
          act("Deliveries", showDeliveries, target),
          act("Edit", () => edit(kind, target), target),
          act("Remove", remove, target, "danger"),
        ),
    },
    read: (_, signal) => call("GET", kind.path, { signal }),
    empty: () => "None yet.",
    signal,
  });
  targets.reload();
  poll(signal, POLL_MS, () => targets.refresh());
  const tools = button(
    [icon("add"), `Add ${kind.noun}`],
    thenReload(() => add(kind)),
  );
  return card({ ...kind, tools }, targets.element);
}

const titleOf = ({ name, url }) => name || url;

const outcome = ({ state, error, late }) => [
  badge(...STATES[state]),
  late && badge("Late", "warn"),
  muted(error),
];

const extrasIn = (events) =>
  EXTRAS.filter(({ types }) => types.some((type) => events.includes(type)));

async function add({ path, noun, example, login, fields }) {
  const submit = (values) => call("POST", path, { json: request(values, values) });
  const target = await ask({ title: `Add ${noun}`, verb: "Add", submit }, [
    addressField({ placeholder: example }),
    login(),
    fields(),
    await settingsFields(DEFAULTS),
  ]);
  if (target?.secret)
    await showOnce(`The signing secret for ${titleOf(target)}`, copyable("Secret", target.secret));
}

/** Only what was changed is sent, so hidden credentials stay as they are. */
async function edit({ path, login }, target) {
  const submit = (values, changes) =>
    call("PATCH", `${path}/${target.id}`, { json: request(values, changes) });
  await ask({ title: `Edit ${titleOf(target)}`, verb: "Save", submit }, [
    addressField({ value: path === "mqtt" ? target.url.replace("***@", "") : target.url }),
    login("Unchanged"),
    await settingsFields(target),
  ]);
}

/** The fields of `chosen`, with the ticked boxes as one list of events if it has any of them. */
function request(values, chosen) {
  const isBox = (name) => EXTRAS.some(({ types }) => types[0] === name);
  const fields = Object.fromEntries(Object.entries(chosen).filter(([name]) => !isBox(name)));
  const events = EXTRAS.flatMap(({ types }) => (values[types[0]] ? types : []));
  return Object.keys(chosen).some(isBox) ? { ...fields, events } : fields;
}

const addressField = (attributes) =>
  field("Address", { name: "url", required: true, inputmode: "url", ...attributes });

async function settingsFields({ name, collection, door, events, fresh_seconds, send_late }) {
  const { items } = await call("GET", "doors");
  const doors = new Set([...items.map(({ name }) => name), door].filter(Boolean));
  return [
    field("Name", { name: "name", value: name, maxlength: 200, placeholder: "Optional" }),
    fieldRow(
      await collectionChoice(collection ?? ""),
      choice("Door", { name: "door", value: door ?? "" }, [["", "All doors"], ...doors]),
      field("Late after (seconds)", {
        name: "fresh_seconds",
        type: "number",
        min: 1,
        max: 3600,
        step: "any",
        required: true,
        value: fresh_seconds,
      }),
    ),
    EXTRAS.map((extra) =>
      checkbox(`Also send ${extra.noun}`, {
        name: extra.types[0],
        checked: extrasIn(events).includes(extra),
      }),
    ),
    checkbox(
      "Send events that were held up, marked as late",
      { name: "send_late", checked: send_late },
      "Clear this for a relay that opens the door on any message.",
    ),
  ];
}

async function test(path, title) {
  const { state, error } = await call("POST", `${path}/test`);
  if (state !== "delivered") throw new Error(`The test did not reach ${title}. ${error ?? ""}`);
  toast(`The test reached ${title}.`);
}

async function showDeliveries(path, title, signal) {
  const deliveries = new PagedTable({
    columns: {
      When: ({ created_at }) => dayAndTime(created_at),
      Event: ({ type, door }) => [type, door && muted(door)],
      Tries: ({ attempts }) => attempts,
      Outcome: outcome,
    },
    read: (query, signal) => call("GET", `${path}/deliveries`, { query, signal }),
    empty: () => "Nothing has been sent yet.",
    pageSize: 10,
    signal,
  });
  deliveries.reload();
  const open = new AbortController();
  poll(AbortSignal.any([signal, open.signal]), POLL_MS, () => deliveries.refresh());
  await closed(openDialog(`Deliveries to ${title}`, deliveries.element));
  open.abort();
}

async function remove(path, title) {
  const consequence = "It gets no more events, and those that are waiting for it are dropped.";
  if (await agreed(`Remove ${title}?`, consequence, "Remove")) await call("DELETE", path);
}
