// What `mien doctor` finds: one line on the first page, and the rest in a dialog.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { count, listed } from "../format.js";
import { openDialog } from "./dialogs.js";
import { attempt, errorBox, poll } from "./feedback.js";
import { muted, notice, paragraph, rowButton, stack, strong, withCode } from "./widgets.js";

const POLL_MS = 5000;
const TONES = { problem: "bad", warning: "warn", ok: "good" };

export function findings(signal) {
  const [summary, list, errors] = [
    h("p", { role: "status" }, "Checking the installation…"),
    stack(),
    errorBox(),
  ];
  const show = rowButton("Show", "the installation's checks", () =>
    openDialog("Installation", list),
  );
  const panel = h(
    "div",
    { class: "notice spread", role: "group", "aria-label": "Installation" },
    summary,
    show,
  );
  let drawn;

  async function refresh() {
    const { items } = await call("GET", "doctor", { signal });
    fill(errors);
    if (JSON.stringify(items) === drawn) return;
    drawn = JSON.stringify(items);
    const [worst] = items;
    panel.className = `notice spread ${TONES[worst.level]}`;
    fill(
      summary,
      strong(`Installation: ${tally(items)}. `),
      worst.level === "problem" && worst.detail,
    );
    fill(list, items.map(finding));
  }

  attempt(refresh, errors);
  poll(signal, POLL_MS, refresh);
  return [errors, panel];
}

function tally(items) {
  const counts = ["problem", "warning"].flatMap((level) => {
    const { length } = items.filter((item) => item.level === level);
    return length > 0 ? count(length, level) : [];
  });
  return listed(counts) || "all is well";
}

const finding = ({ level, detail, advice }) =>
  level === "ok"
    ? muted(`✓ ${detail}`)
    : notice(TONES[level], [strong(detail), paragraph(withCode(advice))]);
