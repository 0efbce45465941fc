import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { count, day, justBefore } from "../format.js";
import { choice, field, fieldRow } from "../ui/forms.js";
import { PagedTable } from "../ui/table.js";
import { badge, card, link, personLink } from "../ui/widgets.js";

const COLUMNS = {
  Person: personLink,
  Photos: ({ photos }) => photos,
  Enrolled: ({ created_at }) => day(created_at),
  Status: statusBadges,
};

/** What was last asked for, so that coming back from a person's page keeps the search. */
const query = { search: "", order: "label" };

export function peopleView({ signal }) {
  const total = h("span", { role: "status" });
  const people = new PagedTable({
    columns: COLUMNS,
    read: async (page, signal) => {
      const reply = await inCollection("GET", "subjects", { query: { ...query, ...page }, signal });
      fill(total, count(reply.total, "person", "people"), query.search && " found");
      return reply;
    },
    empty: () =>
      query.search
        ? "Nobody has such a name. Try a part of it."
        : ["Nobody is enrolled yet. ", link("enrol", "Enrol somebody"), "."],
    signal,
  });
  const oninput = ({ target }) => {
    query[target.name] = target.value.trim();
    people.reload();
  };
  people.reload();
  return card({ title: "Everybody", purpose: total }, [
    fieldRow(
      field("Search", {
        name: "search",
        type: "search",
        maxlength: 200,
        value: query.search,
        oninput,
      }),
      choice("Order", { name: "order", value: query.order, oninput }, [
        ["label", "By name"],
        ["created", "Oldest first"],
      ]),
    ),
    people.element,
  ]);
}

/** Whatever keeps a person from being recognised, now or later. */
export function statusBadges({
  disabled,
  suspended,
  photos,
  valid_from: from,
  valid_until: until,
  expires_at,
}) {
  const hasEnded = until && new Date(until) <= Date.now();
  return [
    disabled && badge("Disabled", "bad"),
    photos === 0 && badge("No photo", "warn"),
    suspended && !hasEnded && badge(`Starts ${day(from)}`, "warn"),
    until &&
      badge(`${hasEnded ? "Ended" : "Until"} ${day(justBefore(until))}`, hasEnded ? "warn" : ""),
    expires_at && badge(`Erased on ${day(expires_at)}`),
  ];
}
