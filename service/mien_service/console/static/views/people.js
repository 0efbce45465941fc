import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { day, hasPassed, headcount } from "../format.js";
import { choice, field, fieldRow } from "../ui/forms.js";
import { PagedTable } from "../ui/table.js";
import { badge, card, link, personLink } from "../ui/widgets.js";
import { dayOf } from "./person-fields.js";

const COLUMNS = {
  Person: personLink,
  Groups: ({ groups }) => groups.join(", "),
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
      fill(total, headcount(reply.total), query.search && " found");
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
export function statusBadges(person) {
  const [from, until, erasure] = ["valid_from", "valid_until", "expires_at"].map((name) =>
    dayOf(person, name),
  );
  const hasEnded = hasPassed(person.valid_until);
  return [
    person.disabled && badge("Disabled", "bad"),
    person.photos === 0 && badge("No photo", "warn"),
    person.suspended && !hasEnded && badge(`Starts ${from}`, "warn"),
    until && (hasEnded ? badge(`Ended ${until}`, "warn") : badge(`Until ${until}`)),
    erasure && badge(`Erased on ${erasure}`),
  ];
}
