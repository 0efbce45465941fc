// Who changed, exported or viewed what.

import { call, download } from "../api.js";
import { h } from "../dom.js";
import { capitalised, dayAndTime, endOf, listed, spaced, startOf } from "../format.js";
import { session } from "../session.js";
import { refreshCollectionPicker } from "../ui/collection-picker.js";
import { attempt } from "../ui/feedback.js";
import { choice, dateFilter, field, option } from "../ui/forms.js";
import { personPicker } from "../ui/person-picker.js";
import { PagedTable } from "../ui/table.js";
import { card, csvButton, muted, strong } from "../ui/widgets.js";

/** An action is a noun and a verb, such as `subject.erase`. */
const NOUNS = { subject: "person", face: "photo", audit: "audit log", mqtt: "broker" };
const VERBS = {
  activate: "switched to",
  add: "added",
  cancel: "switch cancelled",
  change: "changed",
  create: "added",
  encrypt: "encrypted",
  enrol: "enrolled",
  erase: "erased",
  expire: "erased on their date",
  export: "downloaded",
  issue: "issued",
  merge: "merged",
  pin: "pinned",
  remove: "removed",
  restore: "restored",
  retire: "retired",
  revoke: "revoked",
  rollback: "rolled back",
  strike: "struck out",
  test: "tested",
  unpin: "unpinned",
  upgrade: "upgraded",
  view: "viewed",
  write: "made",
};
const FIELDS = {
  label: "display name",
  consent: "consent note",
  valid_from: "first day",
  valid_until: "last day",
  expires_at: "erase date",
};

function inWords(action) {
  const [noun, verb] = action.split(".");
  return capitalised(`${NOUNS[noun] ?? noun} ${VERBS[verb] ?? verb}`);
}

export function auditView({ signal }) {
  let person = {};
  let keyNames = {};
  const onchange = () => entries.reload();
  const choose = (filter) => {
    person = filter;
    onchange();
  };
  const [since, until] = ["From", "To"].map((label) => dateFilter(label, null, onchange));
  const byKey = choice("By", { onchange }, [["", "Anybody"]]);
  const byAction = choice("Action", { onchange }, [["", "Any action"]]);
  // A key that may not list people can still ask for one by their exact name.
  const byPerson = session.may("enrol")
    ? personPicker("Person", (one) => choose({ subject_id: one?.subject_id }), {
        signal,
        ontype: (subject) => choose({ subject }),
      })
    : field("Name or staff number", {
        type: "search",
        maxlength: 200,
        onchange: ({ target }) => choose({ subject: target.value.trim() }),
      });
  const query = () => ({
    since: startOf(since.control.value),
    until: endOf(until.control.value),
    key_id: byKey.control.value,
    action: byAction.control.value,
    ...person,
  });

  const entries = new PagedTable({
    columns: {
      Action: ({ action, fields }) => [strong(inWords(action)), touched(fields)],
      When: ({ created_at }) => dayAndTime(created_at),
      By: ({ key_id }) => keyNames[key_id] ?? key_id,
      Target: (entry) => keyNames[entry.target] ?? targetOf(entry),
    },
    read: (page, signal) => call("GET", "audit", { query: { ...query(), ...page }, signal }),
    empty: () => "No entry fits these filters.",
    signal,
  });
  attempt(async () => {
    const { actions, keys } = await call("GET", "audit/choices", { signal });
    keyNames = { local: "The server", ...keys };
    byKey.control.append(...Object.entries(keyNames).map((key) => option(key)));
    byAction.control.append(...actions.map((action) => option([action, inWords(action)])));
  }).then(onchange);

  const save = () => download("audit log.csv", "audit", { ...query(), format: "csv" });
  const purpose =
    "Who changed, downloaded or viewed what. People appear only as ids, so an erasure leaves no name here.";
  return card(
    { title: "Audit log", purpose, tools: csvButton(save) },
    h("div", { class: "fields filters" }, since, until, byKey, byAction, byPerson),
    entries.element,
  );
}

const touched = (fields) =>
  fields.length > 0 && muted(capitalised(listed(fields.map((one) => FIELDS[one] ?? spaced(one)))));

/** A person who is still enrolled leads to their page, in their own collection. */
function targetOf({ target, collection }) {
  const id = h("code", {}, target);
  if (!collection || !session.may("enrol")) return id;
  const onclick = () => {
    session.collection = collection;
    attempt(refreshCollectionPicker);
  };
  return h("a", { href: `#subjects/${target}`, onclick }, id);
}
