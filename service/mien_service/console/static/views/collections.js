import { call } from "../api.js";
import { count } from "../format.js";
import { session } from "../session.js";
import { COLLECTION_NAME, refreshCollectionPicker } from "../ui/collection-picker.js";
import { agreed, ask } from "../ui/dialogs.js";
import { toast } from "../ui/feedback.js";
import { field } from "../ui/forms.js";
import { PagedTable } from "../ui/table.js";
import { actions, addButton, card, paragraph, rowButton, strong } from "../ui/widgets.js";

const AMOUNT = { type: "number", min: 0, step: "any", required: true };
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
  const purpose = "Separate groups of people, such as two sites. A door looks in one of them.";
  return card({ title: "Collections", purpose, tools }, collections.element);
}

function add() {
  const submit = async ({ name }) => {
    const { items } = await call("GET", "collections");
    const twin = items.find((each) => each.name.toLowerCase() === name.toLowerCase());
    if (twin) throw new Error(`There is already a collection called ${twin.name}.`);
    return call("PUT", pathOf(name), { json: {} });
  };
  return ask(
    { title: "Add a collection", verb: "Add", submit },
    field("Name", { name: "name", required: true, ...COLLECTION_NAME }),
  );
}

function edit(collection) {
  const amount = (label, name, help) =>
    field(label, { ...AMOUNT, name, value: collection[name] }, help);
  const submit = async (_, { one_in, ...json }) => {
    const losesRecords = RETENTIONS.some((name) => json[name] < collection[name]);
    if (losesRecords && !(await agreedToShorten(collection))) return null;
    return call("PUT", pathOf(collection.name), {
      json: { ...json, max_fpir: one_in && 1 / one_in },
    });
  };
  return ask({ title: `Settings of ${collection.name}`, verb: "Save", submit }, [
    field(
      "Name at most one stranger in",
      { ...AMOUNT, name: "one_in", value: oneIn(collection), min: 2, max: 1e12 },
      "A higher number is stricter, and also turns more enrolled people away.",
    ),
    amount("Days to keep arrivals", "keep_arrivals_days"),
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
      `Its ${count(subjects, "person", "people")}, with their photos and arrivals, are erased for good.`,
    ),
    field("Type its name to confirm", { name: "typed", required: true }),
  );
}
