// The keys of people and programs.

import { call } from "../api.js";
import { listed } from "../format.js";
import { session } from "../session.js";
import { collectionChoice } from "../ui/collection-picker.js";
import { ask } from "../ui/dialogs.js";
import { choice } from "../ui/forms.js";
import { copyable, showOnce } from "../ui/secrets.js";
import { addButton, card } from "../ui/widgets.js";
import { keyNameField, keyTable, lastDayField, withExpiry } from "./key-table.js";

const SCOPES = {
  admin: "everything",
  enrol: "enrol",
  identify: "identify",
  arrivals: "see arrivals",
  audit: "read the audit log",
  metrics: "read metrics",
};
const ROLES = [
  ["enrol,identify,arrivals", "Front desk: enrol, try photos and see arrivals"],
  ["arrivals", "Attendance: see arrivals only"],
  ["enrol", "Enrolment only"],
  ["audit", "Auditor: read the audit log only"],
  ["metrics", "Monitoring: read metrics"],
  ["admin", "Administrator: everything"],
];

export function keysView({ signal }) {
  const keys = keyTable({
    includes: ({ is_door }) => !is_door,
    columns: { May: ({ scopes }) => listed(scopes.map((scope) => SCOPES[scope])) },
    empty: () => "There is no other key.",
    signal,
  });
  async function add() {
    const submit = (values) => call("POST", "keys", { json: withExpiry(values) });
    const reach = "Keys, events, models, metrics and the audit log need a key for all collections.";
    const key = await ask({ title: "Add a key", verb: "Add", submit }, [
      keyNameField({ placeholder: "Reception" }),
      choice("Role", { name: "scopes" }, ROLES),
      await collectionChoice(session.collection, reach),
      lastDayField(),
    ]);
    if (!key) return;
    keys.reload();
    await showOnce(`The key for ${key.name}`, copyable("Key", key.key));
  }
  const purpose = "For signing in here, and for programs.";
  return card({ title: "Other keys", purpose, tools: addButton("Add a key", add) }, keys.element);
}
