// The page's frame, and moving between screens.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { allowedScreens } from "./screens.js";
import { session } from "./session.js";
import { collectionPicker } from "./ui/collection-picker.js";
import { agreed } from "./ui/dialogs.js";
import { outage, toasts } from "./ui/feedback.js";
import { findings } from "./ui/findings.js";
import { brand, button } from "./ui/widgets.js";

const sections = h("nav", { class: "sections", "aria-label": "Sections" });
const main = h("main");
let shown = null;

export async function showConsole() {
  if (allowedScreens().length === 0) {
    throw new Error("This key only reads metrics. Ask your administrator for another.");
  }
  const account = h("div", { class: "account" }, [
    await collectionPicker({ mayLeave, onchange: changeCollection }),
    h("a", { href: "docs" }, "API"),
    button("Sign out", signOut, { class: "link" }),
  ]);
  fill(document.body, h("aside", { class: "side" }, brand(), sections, account), main, toasts);
  addEventListener("hashchange", navigate);
  addEventListener("beforeunload", (event) => {
    if (session.key && shown.unsaved()) event.preventDefault();
  });
  // A file that is dropped on a screen with no use for it would replace the page.
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => event.preventDefault());
  draw();
}

async function signOut() {
  if (await mayLeave()) session.end();
}

async function navigate() {
  const wanted = location.href;
  history.replaceState(null, "", shown.address);
  if (!(await mayLeave())) return;
  history.replaceState(null, "", wanted);
  draw();
  scrollTo(0, 0);
  main.querySelector("h1").focus({ preventScroll: true });
}

async function mayLeave() {
  const loss = shown.unsaved();
  return !loss || agreed("Leave this page?", loss, "Leave");
}

/** An id belongs to the collection that is being left. */
function changeCollection() {
  history.replaceState(null, "", location.hash.split("/")[0]);
  draw();
}

function draw() {
  const screens = allowedScreens();
  const [name, id] = location.hash.slice(1).split("/");
  const screen = screens.find((each) => each.name === name) ?? screens[0];

  shown?.controller.abort();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const visit = { address: location.href, controller: new AbortController(), unsaved: () => null };
  shown = visit;

  const content = screen.draw({
    signal: visit.controller.signal,
    id: id && encodeURIComponent(id),
    protect: (unsaved) => (visit.unsaved = unsaved),
  });
  document.title = `${screen.title} · ${screen.section} · Mien`;
  fill(sections, sectionLinks(screens, screen));
  const health =
    screen === screens[0] && session.managesServer && findings(visit.controller.signal);
  fill(main, heading(screens, screen), fill(outage), health, content);
}

const sectionLinks = (screens, current) =>
  [...Map.groupBy(screens, ({ section }) => section)].map(([section, [first]]) =>
    linkTo(first, section === current.section, [icon(section.toLowerCase()), section]),
  );

function heading(screens, current) {
  const tabs = screens
    .filter(({ section }) => section === current.section)
    .map((screen) => linkTo(screen, screen === current, screen.title));
  return h("header", { class: "heading" }, [
    h("h1", { tabindex: -1 }, current.section),
    h("nav", { class: "tabs", "aria-label": current.section }, tabs),
  ]);
}

const linkTo = ({ name }, isCurrent, label) =>
  h("a", { href: `#${name}`, "aria-current": isCurrent && "page" }, label);
