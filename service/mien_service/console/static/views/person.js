// One person's page.

import { download, inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { calendarDay, count, day, listed, nameOf } from "../format.js";
import { session } from "../session.js";
import { agreed } from "../ui/dialogs.js";
import { attempt, errorBox, toast } from "../ui/feedback.js";
import { checkbox, form, isEdited, submitButton } from "../ui/forms.js";
import { actions, button, card, columns, muted, stack, working } from "../ui/widgets.js";
import { doorAccess } from "./door-access.js";
import { chooseAndMerge } from "./merge.js";
import { statusBadges } from "./people.js";
import { checkDates, dateFields, nameField, textFields } from "./person-fields.js";
import { historyCards } from "./person-history.js";
import { photosCard } from "./person-photos.js";

export function personView({ signal, id, protect }) {
  const errors = errorBox();
  const page = stack(working("Loading…"));
  attempt(async () => {
    const person = await inCollection("GET", `subjects/${id}`, { signal }).finally(() =>
      fill(page),
    );
    fill(page, personPage(person, { signal, protect }));
  }, errors);
  return [errors, page];
}

function personPage(person, { signal, protect }) {
  const path = `subjects/${person.subject_id}`;
  const [header, details] = [h("header", { class: "spread" }), h("div")];
  const [photos, review] = photosCard(person, showSummary, signal);

  function showSummary(latest) {
    person = latest;
    fill(header, [
      h("div", {}, [
        h("h2", { class: "name", dir: "auto" }, nameOf(person)),
        muted(
          person.label && `${person.subject} · `,
          `Enrolled ${day(person.created_at)} `,
          statusBadges(person),
        ),
      ]),
      actions(
        button("Merge…", merge),
        session.may("admin") &&
          button("Export", () =>
            download(`${person.subject_id}.zip`, `${path}/export`, {
              collection: session.collection,
            }),
          ),
        button("Erase", erase, { class: "danger" }),
      ),
    ]);
    review();
  }
  function showDetails() {
    const editor = detailsForm(person, save, signal);
    protect(() => isEdited(editor) && `Your changes to ${nameOf(person)} have not been saved.`);
    return fill(details, editor);
  }
  function leaveFor(address) {
    protect(() => null);
    location.replace(address);
  }
  async function save(values, changes) {
    if (Object.keys(changes).length === 0) return toast("Nothing was changed.");
    checkDates({ ...values, expires_at: changes.expires_at }, person.time_zone);
    if (changes.expires_at && !(await agreedToExpiry(person, changes.expires_at))) return;
    showSummary(await inCollection("PATCH", path, { json: changes }));
    showDetails().querySelector("[type=submit]").focus();
    toast(`${nameOf(person)} was saved.`);
  }
  async function erase() {
    const consequence = [
      `Their name, ${count(person.photos, "photo")} and arrivals are erased for good.`,
      person.also_in?.length > 0 &&
        ` This name is also enrolled in ${listed(person.also_in)}, where it stays.`,
    ];
    if (!(await agreed(`Erase ${nameOf(person)}?`, consequence, "Erase"))) return;
    await inCollection("DELETE", path);
    toast(`${nameOf(person)} was erased.`);
    leaveFor("#subjects");
  }
  async function merge() {
    const kept = await chooseAndMerge(person, signal);
    if (kept) leaveFor(`#subjects/${kept.subject_id}`);
  }

  showSummary(person);
  return [
    header,
    columns(
      stack(photos, doorAccess(person, signal), historyCards(person, signal)),
      card({ title: "Details" }, showDetails()),
    ),
  ];
}

const detailsForm = (person, save, signal) =>
  form(save, {}, [
    nameField({ value: person.subject }),
    textFields(person, signal),
    dateFields(person),
    checkbox(
      "Disabled",
      { name: "disabled", checked: person.disabled },
      "No door lets them in until this is cleared.",
    ),
    errorBox(),
    actions(submitButton("Save")),
  ]);

const agreedToExpiry = (person, date) =>
  agreed(
    `Erase ${nameOf(person)} on ${calendarDay(date)}?`,
    "As that day starts, their name, photos and arrivals are erased for good.",
    "Set the date",
  );
