// Telling the user how their work went, in a place that they can see.

import { Problem } from "../api.js";
import { fill, h } from "../dom.js";
import { pause } from "../tasks.js";
import { explain } from "../words.js";

const TOAST_MS = { good: 5000, bad: 15_000 };
const SILENCE_MS = 20_000;

/** The page's frame shows both. */
export const toasts = h("div", { class: "toasts", "aria-live": "polite" });
export const outage = h("p", { class: "outage error", role: "alert" });

export const errorBox = () => h("p", { class: "error", role: "alert" });

export const statusBox = () => h("div", { class: "stack", role: "status" });

export function toast(text, tone = "good") {
  const message = h("p", { class: `toast ${tone}`, onclick: () => message.remove() }, text);
  fill(toasts, message);
  setTimeout(() => message.remove(), TOAST_MS[tone]);
}

/** Run a task, and show its failure in `box`, or in a toast if there is none or it has gone. */
export async function attempt(task, box) {
  const wasShown = box?.isConnected;
  if (box) fill(box);
  try {
    return await task();
  } catch (error) {
    if (error.name === "AbortError") return;
    if (!box || (wasShown && !box.isConnected)) return toast(explain(error), "bad");
    const labelOf = (name) =>
      box.closest("form")?.elements[name]?.labels?.[0].firstChild.textContent;
    fill(box, explain(error, labelOf)).scrollIntoView({ block: "nearest" });
  }
}

/** Run a control's task, unless it is running. Disabling the control would drop the focus. */
export async function operate(control, task) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  await attempt(task, control.closest("form")?.querySelector(".error"));
  control.ariaBusy = null;
}

/** Repeat a task while the page is in view, until `signal`. While it fails, a banner says so. */
export async function poll(signal, milliseconds, task) {
  while (!signal.aborted) {
    try {
      await pause(milliseconds, signal);
      if (document.hidden) continue;
      await Promise.race([task(), silence()]);
      fill(outage);
    } catch (error) {
      if (error.name === "AbortError") continue;
      const message = `This page is out of date. ${explain(error)}`;
      if (outage.textContent !== message) fill(outage, message);
    }
  }
}

/** A lost network can leave a request unanswered for minutes. */
async function silence() {
  await pause(SILENCE_MS);
  throw new Problem({ code: "unreachable" });
}
