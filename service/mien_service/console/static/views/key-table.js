// A list of keys, in which each can be edited and revoked.

import { call } from "../api.js";
import { ago, day, endOf, hasPassed, isoDate, justBefore } from "../format.js";
import { session } from "../session.js";
import { agreed, ask } from "../ui/dialogs.js";
import { poll, toast } from "../ui/feedback.js";
import { DATE, field } from "../ui/forms.js";
import { PagedTable } from "../ui/table.js";
import { actions, badge, rowButton, strong } from "../ui/widgets.js";

const POLL_MS = 15_000;

export const keyNameField = (attributes) =>
  field("Name", { name: "name", required: true, maxlength: 200, ...attributes });

export const lastDayField = (expiry) =>
  field(
    "Last day",
    { ...DATE, name: "expires_at", value: expiry && isoDate(justBefore(expiry)) },
    "The key stops working after it. Leave it blank for never.",
  );

/** A last day is this browser's, since a key may be for every collection. */
export const withExpiry = (fields) =>
  "expires_at" in fields ? { ...fields, expires_at: endOf(fields.expires_at) } : fields;

/**
 * `includes` chooses the keys. `columns` and `editable(key)` add to what every key has, and
 * `target(key)` is what its buttons call it.
 */
export function keyTable({
  includes,
  columns,
  editable = null,
  target = ({ name }) => name,
  empty,
  signal,
}) {
  async function edit(key) {
    const submit = (_, changes) => call("PATCH", `keys/${key.id}`, { json: withExpiry(changes) });
    const fields = [
      keyNameField({ value: key.name }),
      await editable?.(key),
      lastDayField(key.expires_at),
    ];
    if (await ask({ title: `Edit ${key.name}`, verb: "Save", submit }, fields)) await keys.reload();
  }
  async function revoke(key) {
    if (!(await agreed(`Revoke ${key.name}?`, lossOf(key), "Revoke"))) return;
    await call("DELETE", `keys/${key.id}`);
    toast(`${key.name} was revoked.`);
    await keys.reload();
  }
  const controls = (key) =>
    actions(
      rowButton("Edit", target(key), () => edit(key)),
      rowButton("Revoke", target(key), () => revoke(key), "danger"),
    );

  const keys = new PagedTable({
    columns: {
      Name: ({ id, name }) => [strong(name), id === session.key.id && [" ", badge("You")]],
      Collection: ({ collection }) => collection ?? "All",
      ...columns,
      "Last seen": ({ seen }) => seen,
      "Last day": lastDay,
      "": (key) => (key.revoked_at ? badge("Revoked") : controls(key)),
    },
    read: async (_, signal) => {
      const { items } = await call("GET", "keys", { signal });
      return { items: items.filter(includes).sort(revokedLast).map(withSeen) };
    },
    empty,
    signal,
  });
  keys.reload();
  poll(signal, POLL_MS, () => keys.refresh());
  return keys;
}

function lastDay({ expires_at: expiry }) {
  if (!expiry) return "None";
  return hasPassed(expiry) ? badge("Expired", "bad") : day(justBefore(expiry));
}

const revokedLast = (a, b) => Number(a.revoked_at !== null) - Number(b.revoked_at !== null);

/** The table draws a row again only when its item changes, so the words belong in the item. */
const withSeen = (key) => ({ ...key, seen: key.last_seen_at ? ago(key.last_seen_at) : "Never" });

const lossOf = ({ id, is_door }) => [
  is_door ? "Its tablet or camera stops at once." : "Whoever uses this key is locked out at once.",
  id === session.key.id && " You are signed in with it.",
  " This cannot be undone.",
];
