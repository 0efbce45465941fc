// The roll call: everybody who is inside, on one page.

import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { dayAndTime, fullTime, headcount, nameOf, spaced } from "../format.js";
import { session } from "../session.js";
import { poll } from "../ui/feedback.js";
import { PagedTable } from "../ui/table.js";
import { actions, badge, button, card, muted, personLink, strong } from "../ui/widgets.js";
import { addEntryButton, supplyButton } from "./corrections.js";
import { directionsNotice } from "./directions.js";

const POLL_MS = 3000;
const NAMES = new Intl.Collator(undefined, { numeric: true });

export function presenceView({ signal }) {
  const summary = h("div", { class: "roll-summary" });
  const ticked = new Set();
  const refresh = () => people.refresh();
  const tick = (person) =>
    h("input", {
      type: "checkbox",
      "aria-label": `${nameOf(person)} is accounted for`,
      checked: ticked.has(person.id),
      onchange: ({ target }) => (target.checked ? ticked.add(person.id) : ticked.delete(person.id)),
    });
  const signOut = (person) =>
    supplyButton(
      "Add the exit",
      { person, direction: "out", past: person.missing_exit },
      refresh,
      signal,
    );
  const people = new PagedTable({
    columns: {
      Person: (person) => h("div", { class: "roll-name" }, tick(person), personLink(person)),
      Since: ({ since, zone, missing_exit }) => [
        dayAndTime(since, zone),
        missing_exit && [" ", badge("May have left", "warn")],
      ],
      Door: ({ door }) => door ?? "Added by hand",
      "": (person) => actions(signOut(person)),
    },
    read: async (_, signal) => {
      const { items, zone } = await everybodyInside(signal);
      fill(summary, summarised(items, zone));
      return { items, next: null };
    },
    empty: () => "Nobody is recorded as inside.",
    paged: false,
    signal,
  });
  people.reload();
  poll(signal, POLL_MS, refresh);
  const purpose = "It lacks anybody who came in unseen, such as a visitor who was not added.";
  const tools = [
    addEntryButton(refresh, signal),
    button("Print", () => print(), { class: "primary" }),
  ];
  const roll = card({ title: "Roll call", purpose, tools }, [
    directionsNotice("this list cannot be trusted", signal),
    summary,
    people.element,
  ]);
  roll.classList.add("roll");
  return roll;
}

/** By name, and those who may have left last. */
async function everybodyInside(signal) {
  const people = new Map();
  let page = {};
  do {
    page = await inCollection("GET", "presence", { query: { after: page.next }, signal });
    for (const person of page.items)
      people.set(person.subject_id, { ...person, id: person.subject_id, zone: page.time_zone });
  } while (page.next);
  const order = (a, b) => a.missing_exit - b.missing_exit || NAMES.compare(nameOf(a), nameOf(b));
  return { items: [...people.values()].sort(order), zone: page.time_zone };
}

function summarised(people, zone) {
  const doubtful = people.filter(({ missing_exit }) => missing_exit).length;
  return [
    strong(`${headcount(people.length - doubtful)} inside`),
    doubtful > 0 && `, and ${doubtful} more who came in over a day ago and may have left`,
    muted(`Collection “${session.collection}”, on ${fullTime(Date.now(), zone)} (${spaced(zone)})`),
  ];
}
