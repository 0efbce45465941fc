// May this person use each door, and why not?

import { call } from "../api.js";
import { poll } from "../ui/feedback.js";
import { field } from "../ui/forms.js";
import { PagedTable } from "../ui/table.js";
import { badge, card, strong } from "../ui/widgets.js";

const POLL_MS = 3000;

export function doorAccess({ subject_id }, signal) {
  const at = field(
    "Or at another time",
    { type: "datetime-local", min: "1971-01-01T00:00", onchange: () => doors.reload() },
    "As the clocks at the doors show it.",
  );
  const doors = new PagedTable({
    columns: {
      Door: ({ door }) => strong(door),
      "May pass": ({ allowed }) => (allowed ? badge("Yes", "good") : badge("No", "bad")),
      Why: ({ detail }) => detail,
    },
    read: (_, signal) => {
      const query = { at: at.control.validity.valid ? at.control.value : null };
      return call("GET", `subjects/${subject_id}/doors`, { query, signal });
    },
    empty: () => "Their collection has no door.",
    signal,
  });
  doors.reload();
  poll(signal, POLL_MS, () => doors.refresh());
  const purpose = "Whether each door would let them in now, once it has recognised them.";
  return card({ title: "Doors", purpose }, doors.element, at);
}
