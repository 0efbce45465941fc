// Signing in, and moving between the views.

import { call, session } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { enrolView } from "./views/enrol.js";
import { identifyView } from "./views/identify.js";
import { modelsView } from "./views/models.js";
import { reconstructView } from "./views/reconstruct.js";
import { subjectsView } from "./views/subjects.js";
import { brand, button, errorBox, field, form, latest, muted } from "./widgets.js";

// A view is a function from an AbortSignal, which fires when it is left, to its elements.
const VIEWS = [
  { name: "identify", title: "Identify", scope: "identify", draw: identifyView },
  { name: "enrol", title: "Enrol", scope: "enrol", draw: enrolView },
  { name: "reconstruct", title: "Reconstruct", scope: "identify", draw: reconstructView },
  { name: "subjects", title: "Subjects", scope: "enrol", draw: subjectsView },
  { name: "models", title: "Models", scope: "admin", unbound: true, draw: modelsView },
];

function showSignIn() {
  const [errors, guard] = errorBox();
  const signIn = guard(async ({ key }) => {
    session.key = key.trim();
    showConsole(await call("GET", "keys/self"));
  });
  const keyInput = { name: "key", type: "password", required: true, autofocus: true };
  fill(document.body,
    h("main", { class: "welcome" },
      form(signIn, { class: "card stack" },
        brand(),
        h("h1", {}, "Sign in"),
        field("API key", { ...keyInput, autocomplete: "current-password" }),
        errors,
        h("button", { class: "primary" }, "Sign in"),
        muted("The first start writes an administrator's key to ", h("code", {}, "admin.key"),
          " in the data folder."))));
  if (session.key) signIn({ key: session.key });
}

function signOut() {
  session.key = session.collection = "";
  location.reload();
}

function showConsole(key) {
  session.scopes = key.scopes;
  session.collection = key.collection ?? session.collection;
  const views = VIEWS.filter(({ scope, unbound }) => session.may(scope) && !(unbound && key.collection));
  if (!views.length) throw new Error("This key may neither identify nor enrol.");
  const links = views.map(({ name, title }) => h("a", { href: `#${name}` }, icon(name), title));
  const main = h("main");

  const route = latest((signal) => {
    const view = views.find(({ name }) => location.hash === `#${name}`) ?? views[0];
    for (const link of links) link.ariaCurrent = link.hash === `#${view.name}` ? "page" : null;
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    document.title = `${view.title} · Mien`;
    fill(main, view.draw(signal));
  });

  const collection = field("Collection", {
    value: session.collection,
    placeholder: "default",
    readonly: key.collection !== null,
    onchange: (event) => {
      session.collection = event.target.value.trim();
      route();
    },
  });
  fill(document.body,
    h("aside", { class: "side" },
      brand(),
      h("nav", { class: "tabs", "aria-label": "Views" }, links),
      h("div", { class: "account" },
        collection,
        h("a", { href: "docs" }, "API"),
        button("Sign out", signOut, { class: "link" }))),
    main);
  addEventListener("hashchange", () => {
    route();
    main.querySelector("h1").focus();
  });
  route();
}

showSignIn();
