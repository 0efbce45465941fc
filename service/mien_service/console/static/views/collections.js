import { call } from "../api.js";
import { count, headcount, ZONE } from "../format.js";
import { session } from "../session.js";
import { COLLECTION_NAME, refreshCollectionPicker } from "../ui/collection-picker.js";
import { agreed, ask } from "../ui/dialogs.js";
import { toast } from "../ui/feedback.js";
import { field } from "../ui/forms.js";
import { PagedTable } from "../ui/table.js";
import { actions, addButton, card, paragraph, rowButton, strong } from "../ui/widgets.js";
import { zoneField } from "./time-zone.js";

const AMOUNT = { type: "number", min: 0, step: "any", required: true };
/** The most that the service takes. */
const LIMITS = { keep_arrivals_days: 3660, keep_results_hours: 87_840, cooldown_seconds: 86_400 };
/** The settings whose lowering deletes what is older. */
const RETENTIONS = ["keep_arrivals_days", "keep_results_hours"];

const pathOf = (name) => `collections/${encodeURIComponent(name)}`;
const oneIn = ({ max_fpir }) => Math.round(1 / max_fpir);

export function collectionsView({ signal }) {
  async function change(task, collection) {
    if (await task(collection))
      await Promise.all([collections.reload(), refreshCollectionPicker()]);
  }
  const collections = new PagedTable({
    columns: {
      Name: ({ name }) => strong(name),
      People: ({ subjects }) => subjects.toLocaleString(),
      "Time zone": ({ time_zone }) => time_zone,
      "Strangers named": (each) => `1 in ${oneIn(each).toLocaleString()}`,
      "Arrivals kept": (each) => count(each.keep_results_hours && each.keep_arrivals_days, "day"),
      "": (each) =>
        actions(
          rowButton("Edit", each.name, () => change(edit, each)),
          rowButton("Erase", each.name, () => change(erase, each), "danger"),
        ),
    },
    read: (_, signal) => call("GET", "collections", { signal }),
    empty: () => "There is no collection yet. Enrolling somebody makes one.",
    signal,
  });
  collections.reload();
  const tools = session.managesServer && addButton("Add a collection", () => change(add));
  const purpose = "Separate lists of people, such as two sites. A door looks in one of them.";
  return card({ title: "Collections", purpose, tools }, collections.element);
}

function add() {
  const submit = async ({ name, ...json }) => {
    const { items } = await call("GET", "collections");
    const twin = items.find((each) => each.name.toLowerCase() === name.toLowerCase());
    if (twin) throw new Error(`There is already a collection called ${twin.name}.`);
    return call("PUT", pathOf(name), { json });
  };
  return ask(
    { title: "Add a collection", verb: "Add", submit },
    field("Name", { name: "name", required: true, ...COLLECTION_NAME }),
    zoneField(ZONE),
  );
}

function edit(collection) {
  const amount = (label, name, help) =>
    field(label, { ...AMOUNT, name, value: collection[name], max: LIMITS[name] }, help);
  const submit = async (_, { one_in, ...json }) => {
    const losesRecords = RETENTIONS.some((name) => json[name] < collection[name]);
    if (losesRecords && !(await agreedToShorten(collection))) return null;
    return call("PATCH", pathOf(collection.name), {
      json: { ...json, max_fpir: one_in && 1 / one_in },
    });
  };
  return ask({ title: `Settings of ${collection.name}`, verb: "Save", submit }, [
    zoneField(collection.time_zone),
    field(
      "Name at most one stranger in",
      { ...AMOUNT, name: "one_in", value: oneIn(collection), min: 2, max: 1e12 },
      "A higher number is stricter, and also turns more enrolled people away.",
    ),
    amount("Days to keep arrivals", "keep_arrivals_days", "At most 3,660, which is ten years."),
    amount("Hours to keep attempts", "keep_results_hours", "With 0, no arrivals are kept either."),
    amount(
      "Seconds between arrivals",
      "cooldown_seconds",
      "Seeing somebody again at the same door within this time is one arrival.",
    ),
  ]);
}

const agreedToShorten = ({ name }) =>
  agreed(
    `Delete the older records of ${name}?`,
    "Arrivals and attempts that are older than the new limits are deleted for good.",
    "Delete",
  );

function erase({ name, subjects }) {
  const submit = async ({ typed }) => {
    if (typed?.normalize() !== name) throw new Error(`Type ${name} exactly, or cancel.`);
    await call("DELETE", pathOf(name));
    toast(`${name} was erased.`);
    return true;
  };
  return ask(
    { title: `Erase ${name}?`, verb: "Erase", tone: "solid danger", submit },
    paragraph(
      `It holds ${headcount(subjects)}. `,
      "Everybody in it is erased for good, with their photos and arrivals.",
    ),
    paragraph("Its doors, its keys, and the webhooks and brokers that hear only it, end with it."),
    field("Type its name to confirm", { name: "typed", required: true }),
  );
}
