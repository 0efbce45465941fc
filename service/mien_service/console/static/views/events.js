// Where arrivals are announced: webhooks and MQTT brokers.

import { call } from "../api.js";
import { h } from "../dom.js";
import { count, dayAndTime, listed } from "../format.js";
import { icon } from "../icons.js";
import { collectionChoice } from "../ui/collection-picker.js";
import { agreed, ask, closed, openDialog } from "../ui/dialogs.js";
import { poll, toast } from "../ui/feedback.js";
import { checkbox, field, fieldRow } from "../ui/forms.js";
import { copyable, showOnce } from "../ui/secrets.js";
import { PagedTable } from "../ui/table.js";
import { actions, badge, button, card, muted, rowButton, strong } from "../ui/widgets.js";
import { doorNames } from "./doors.js";

const POLL_MS = 5000;
const EVENTS = { arrival: "arrivals", unknown: "unknown visits", spoof: "spoofs" };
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
    fields: () => [],
  },
  {
    path: "mqtt",
    title: "MQTT",
    noun: "a broker",
    purpose:
      "Mien publishes arrivals to each broker, where Home Assistant finds the doors by itself.",
    example: "mqtt://homeassistant.local",
    fields: () => [
      fieldRow(
        field("User name", { name: "username" }),
        field("Password", { name: "password", type: "password", autocomplete: "new-password" }),
      ),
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
        listed(events.map((type) => EVENTS[type])),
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

async function add({ path, noun, example, fields }) {
  const submit = ({ unknown, spoof, ...values }) => {
    const events = ["arrival", unknown && "unknown", spoof && "spoof"].filter(Boolean);
    return call("POST", path, { json: { ...values, events } });
  };
  const target = await ask({ title: `Add ${noun}`, verb: "Add", submit }, [
    field("Address", { name: "url", required: true, placeholder: example, inputmode: "url" }),
    field("Name", { name: "name", maxlength: 200, placeholder: "Optional" }),
    fields(),
    fieldRow(
      await collectionChoice(""),
      field("Door", { name: "door", maxlength: 200, placeholder: "All doors", list: "doors" }),
    ),
    await doorSuggestions(),
    checkbox("Also send unknown visits", { name: "unknown" }),
    checkbox("Also send spoofs", { name: "spoof" }),
    checkbox(
      "Send events that were held up, marked as late",
      { name: "send_late", checked: true },
      "Clear this for a relay that opens the door on any message.",
    ),
  ]);
  if (target?.secret)
    await showOnce(`The signing secret for ${titleOf(target)}`, copyable("Secret", target.secret));
}

/** Suggestions only: a camera may give its door another name than its key's. */
async function doorSuggestions() {
  const options = (await doorNames()).map((value) => h("option", { value }));
  return h("datalist", { id: "doors" }, options);
}

async function test(path, title) {
  const { state, error } = await call("POST", `${path}/test`);
  if (state !== "delivered") throw new Error(`The test did not reach ${title}. ${error ?? ""}`);
  toast(`The test reached ${title}.`);
}

function showDeliveries(path, title, signal) {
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
  return closed(openDialog(`Deliveries to ${title}`, deliveries.element));
}

async function remove(path, title) {
  const consequence = "It gets no more events, and those that are waiting for it are dropped.";
  if (await agreed(`Remove ${title}?`, consequence, "Remove")) await call("DELETE", path);
}
