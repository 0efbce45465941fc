// Signing in. The console itself starts in shell.js.

import { call, Problem } from "./api.js";
import { fill, h } from "./dom.js";
import { session } from "./session.js";
import { showConsole } from "./shell.js";
import { attempt, errorBox } from "./ui/feedback.js";
import { field, form, submitButton } from "./ui/forms.js";
import { brand, muted } from "./ui/widgets.js";

async function signIn({ secret }) {
  // No header can carry other characters, so no key has them.
  if (!/^[ -~]+$/.test(secret)) throw new Problem({ code: "unknown_key" });
  session.key = null;
  session.secret = secret.trim();
  session.key = await call("GET", "keys/self");
  await showConsole();
}

const errors = errorBox();
const secret = {
  name: "secret",
  type: "password",
  required: true,
  autofocus: true,
  autocomplete: "current-password",
};
const welcome = h(
  "main",
  { class: "welcome" },
  form(signIn, { class: "card stack" }, [
    brand(),
    h("h1", {}, "Sign in"),
    field("API key", secret),
    errors,
    submitButton("Sign in"),
    muted(
      "Ask your administrator for a key. Theirs is in ",
      h("code", {}, "admin.key"),
      ", in Mien's data folder.",
    ),
  ]),
);

if (session.secret) await attempt(() => signIn({ secret: session.secret }), errors);
else fill(errors, session.endedBecause);
if (!document.querySelector("main")) fill(document.body, welcome);
