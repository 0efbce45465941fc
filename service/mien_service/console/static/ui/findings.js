import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { attempt, errorBox, poll } from "./feedback.js";
import { muted, notice, paragraph, stack, strong } from "./widgets.js";

const POLL_MS = 15_000;
const TONES = { problem: "bad", warning: "warn" };

/** What `mien doctor` finds. It unfolds by itself when there is a new problem. */
export function findings(signal) {
  const [summary, list, errors] = [h("summary", {}, "Installation"), stack(), errorBox()];
  const panel = h("details", { class: "card", "aria-label": "Installation" }, summary, list);
  let drawn;
  let known = 0;

  async function refresh() {
    const { items } = await call("GET", "doctor", { signal });
    if (JSON.stringify(items) === drawn) return;
    drawn = JSON.stringify(items);
    const { problem = [], warning = [] } = Object.groupBy(items, ({ level }) => level);
    const counts = `${count(problem.length, "problem")} and ${count(warning.length, "warning")}`;
    fill(summary, `Installation: ${counts}`);
    fill(list, items.map(finding));
    fill(errors);
    if (problem.length > known) panel.open = true;
    known = problem.length;
  }

  attempt(refresh, errors);
  poll(signal, POLL_MS, refresh);
  return [errors, panel];
}

const finding = ({ level, detail, advice }) =>
  level === "ok"
    ? muted(detail)
    : notice(TONES[level], [strong(detail), paragraph(advice.replaceAll("`", ""))]);
