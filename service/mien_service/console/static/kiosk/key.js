// The door's key, which this tablet keeps so that it starts again unattended.

import { fill, h } from "../dom.js";

const STORED = "mien.kiosk.key";
const PATIENCE_MS = 10_000;

/** The key can never work here, so trying again would not help. */
export class KeyRefused extends Error {}

/** From `#key=` in the address, which is then removed; or else as it was kept. */
export function givenKey() {
  return keyOfLink(location) ?? localStorage.getItem(STORED);
}

/** The page takes the link's query, such as its door, and leaves the key out of its address. */
function keyOfLink({ search, hash }) {
  history.replaceState(null, "", location.pathname + search);
  return new URLSearchParams(hash.slice(1)).get("key");
}

/** People paste the tablet's link as often as the key. */
function keyOfPasted(text) {
  return /^https?:\/\/\S+#key=/.test(text) ? keyOfLink(new URL(text)) : text;
}

/** What the service says of the key. It is kept only if it can do no more than identify. */
export async function checkKey(secret) {
  if (!/^[ -~]+$/.test(secret)) throw refuse(secret, "That is not a key. Paste the whole of one.");
  const response = await fetch("keys/self", {
    headers: { "X-API-Key": secret },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const key = await response.json();
  if (key.code === "unknown_key") {
    throw refuse(secret, "This key is not known, or was revoked. Ask for a new one.");
  }
  if (!response.ok) throw new Error(key.detail);
  if (key.scopes.join() !== "identify") {
    throw refuse(secret, "This is not a door’s key. Anybody at the tablet could use it for more.");
  }
  localStorage.setItem(STORED, secret);
  return key;
}

export function askForKey(complaint) {
  return new Promise((resolve) => {
    const input = h("input", { type: "password", required: true, autocomplete: "off" });
    const onsubmit = (event) => {
      event.preventDefault();
      resolve(keyOfPasted(input.value.trim()));
    };
    const form = h(
      "form",
      { class: "setup", onsubmit },
      h("h1", {}, "Set up this kiosk"),
      h(
        "p",
        {},
        "Make a door in the console, and paste its key or link here. This tablet will keep it.",
      ),
      h("label", { class: "field" }, h("span", {}, "Door key"), input),
      h("p", { class: "error", role: "alert" }, complaint),
      h("button", { class: "primary" }, "Start"),
    );
    fill(document.body, form);
    input.focus();
  });
}

function refuse(secret, message) {
  if (localStorage.getItem(STORED) === secret) localStorage.removeItem(STORED);
  return new KeyRefused(message);
}
