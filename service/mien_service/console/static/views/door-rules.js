// Whom a door admits: in words, and as fields.

import { fill, h } from "../dom.js";
import { capitalised, listed } from "../format.js";
import { checkbox, choice, field, fieldRow } from "../ui/forms.js";
import { actions, badge, button, muted, stack, strong } from "../ui/widgets.js";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

export function admits({ allow, empty_groups }) {
  if (!allow) return "Everybody";
  if (!allow.length) return badge("Nobody", "warn");
  return allow.map((rule) =>
    h("div", {}, [
      strong(rule.group),
      `, ${when(rule)} `,
      empty_groups.includes(rule.group) && badge("Nobody is in this group", "warn"),
    ]),
  );
}

function when({ days, from, until }) {
  const nextDay = from && until && until < from && until !== "00:00" && "the next day";
  const words = [days && daysInWords(days), from && `from ${from}`, until && `until ${until}`];
  return [...words, nextDay].filter(Boolean).join(" ") || "at any time";
}

function daysInWords(days) {
  const names = DAYS.filter((day) => days.includes(day));
  const isRun = names.length > 2 && DAYS.join().includes(names.join());
  const words = names.map(capitalised);
  return isRun ? `${words[0]} to ${words.at(-1)}` : listed(words);
}

/** `read()` gives the API's `allow`. `offer` takes the collection's groups and time zone. */
export function rulesEditor(allow) {
  const editors = new Set();
  const known = h("datalist", { id: "groups" });
  const clock = muted();
  const list = stack();
  const tools = actions(button("Add another group", () => add({}), { class: "small" }));
  const part = h("fieldset", { class: "stack rules" }, list, tools, clock, known);
  const who = choice("Who may pass", { value: kindOf(allow), onchange: show }, [
    ["everybody", "Everybody who is enrolled"],
    ["groups", "Only some groups"],
    ["nobody", "Nobody"],
  ]);

  function add(rule) {
    const editor = ruleEditor(rule, known, () => {
      editors.delete(editor);
      editor.element.remove();
    });
    editors.add(editor);
    list.append(editor.element);
  }
  function show() {
    part.hidden = part.disabled = who.control.value !== "groups";
    if (!editors.size) add({});
  }
  function offer({ groups, zone }) {
    fill(
      known,
      groups.map((value) => h("option", { value })),
    );
    fill(clock, `Hours are in ${zone}. Those that pass midnight belong to the day they begin on.`);
    for (const editor of editors) editor.check();
  }
  function read() {
    if (who.control.value === "everybody") return null;
    return who.control.value === "nobody" ? [] : [...editors].map((editor) => editor.read());
  }

  allow?.forEach(add);
  show();
  return { element: [who, part], read, offer };
}

const kindOf = (allow) => (allow ? (allow.length ? "groups" : "nobody") : "everybody");

function ruleEditor(rule, known, remove) {
  const warning = h("small", { role: "status" });
  const group = field("Group", {
    value: rule.group,
    required: true,
    maxlength: 200,
    list: known.id,
    onchange: check,
  });
  const from = field("From", { type: "time", value: rule.from });
  const until = field("Until", { type: "time", value: rule.until === "24:00" ? "" : rule.until });
  const days = DAYS.map((day) =>
    checkbox(capitalised(day), { checked: rule.days?.includes(day) ?? true }),
  );
  const name = () => group.control.value.trim();

  function check() {
    const isKnown = [...known.options].some(
      ({ value }) => value.toLowerCase() === name().toLowerCase(),
    );
    fill(warning, name() && !isKnown && badge(`Nobody is in ${name()} yet`, "warn"));
  }
  function read() {
    const ticked = DAYS.filter((_, index) => days[index].control.checked);
    if (!ticked.length) throw new Error(`Tick at least one day for ${name()}.`);
    const [opens, closes] = [from.control.value, until.control.value];
    if (closes && closes === (opens || "00:00"))
      throw new Error(`The hours of ${name()} end as they begin. For all day, leave both blank.`);
    return {
      group: name(),
      days: ticked.length < DAYS.length ? ticked : null,
      from: opens || null,
      until: closes || null,
    };
  }
  const element = h("div", { class: "stack rule", role: "group", "aria-label": "Rule" }, [
    fieldRow(group, from, until),
    h("div", { class: "days" }, days),
    h("div", { class: "spread" }, warning, button("Remove", remove, { class: "small" })),
  ]);
  return { element, read, check };
}
