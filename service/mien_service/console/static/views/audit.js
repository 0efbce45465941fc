import { call } from "../api.js";
import { h } from "../dom.js";
import { dayAndTime } from "../format.js";
import { attempt } from "../ui/feedback.js";
import { choice, field, fieldRow } from "../ui/forms.js";
import { PagedTable } from "../ui/table.js";
import { card, strong } from "../ui/widgets.js";

export function auditView({ signal }) {
  const query = {};
  const keyNames = new Map([["local", "The server"]]);
  const onchange = ({ target }) => {
    query[target.name] = target.value.trim();
    entries.reload();
  };
  const byKey = choice("By", { name: "key_id", onchange }, [["", "Anybody"]]);
  const entries = new PagedTable({
    columns: {
      Action: ({ action }) => strong(action),
      When: ({ created_at }) => dayAndTime(created_at),
      By: ({ key_id }) => keyNames.get(key_id) ?? key_id,
      Target: ({ action, target }) => keyNames.get(target) ?? targetLink(action, target),
    },
    read: (page, signal) => call("GET", "audit", { query: { ...query, ...page }, signal }),
    empty: () => "No entry fits these filters.",
    signal,
  });
  attempt(async () => {
    const { items } = await call("GET", "keys", { signal });
    for (const { id, name } of items) keyNames.set(id, name);
    byKey.control.append(...[...keyNames].map(([value, name]) => h("option", { value }, name)));
  }).then(() => entries.reload());

  const purpose =
    "Who changed, exported or viewed what. People appear only as ids, so an erasure leaves no name here.";
  return card({ title: "Audit log", purpose }, [
    fieldRow(
      byKey,
      field("Action", { name: "action", type: "search", placeholder: "subject.erase", onchange }),
      field("Target", { name: "target", type: "search", placeholder: "An id", onchange }),
    ),
    entries.element,
  ]);
}

function targetLink(action, target) {
  const hasPage = action.startsWith("subject.") && action !== "subject.erase";
  return h(
    hasPage ? "a" : "span",
    { href: hasPage && `#subjects/${target}` },
    h("code", {}, target),
  );
}
