import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { badge, button, count, day, errorBox, heading, latest, muted } from "../widgets.js";
import { openSubject } from "./subject.js";

export function subjectsView() {
  const [errors, guard] = errorBox();
  const list = h("ul", { class: "people" });
  const footer = h("div", { class: "actions", role: "status" });
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
    oninput: () => load(),
  });

  const load = guard(latest(async (signal, after) => {
    const query = { search: search.value, limit: 50, after };
    const { items, next } = await inCollection("GET", "subjects", { query, signal });
    if (!after) fill(list);
    list.append(...items.map(row));
    const nobody = search.value ? "Nobody fits that search." : "Nobody is enrolled yet.";
    fill(footer, next && button("Show more", () => load(next)), !list.firstChild && muted(nobody));
  }));

  function row(subject) {
    const opener = button(summary(subject), guard(async () => {
      const changed = await openSubject(subject.subject_id);
      if (changed) return fill(opener, summary(changed));
      item.remove();
      search.focus();
    }), { class: "person" });
    const item = h("li", {}, opener);
    return item;
  }

  load();
  return [
    heading("Subjects", "The people who are enrolled in this collection.", search),
    h("section", { class: "card stack" }, errors, list, footer),
  ];
}

const summary = (subject) => [
  h("span", { class: "avatar", "aria-hidden": "true" }, [...(subject.label ?? subject.subject)][0]),
  h("span", { class: "who" },
    h("strong", {}, subject.subject),
    h("span", { class: "muted" }, subject.label)),
  subject.disabled && badge("disabled", "warn"),
  subject.expires_at && badge(`until ${day(subject.expires_at)}`),
  h("span", { class: "muted" }, count(subject.photos, "photo")),
];
