// The page's frame, and moving between screens.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { allowedScreens } from "./screens.js";
import { session } from "./session.js";
import { collectionPicker } from "./ui/collection-picker.js";
import { agreed } from "./ui/dialogs.js";
import { outage, toasts } from "./ui/feedback.js";
import { brand, button } from "./ui/widgets.js";

const sections = h("nav", { class: "sections", "aria-label": "Sections" });
const main = h("main");
let shown = null;

export async function showConsole() {
  if (allowedScreens().length === 0) throw new Error("This key only reads metrics. Ask your administrator for another.");
  const signOut = async () => await mayLeave() && session.end();
  fill(document.body,
    h("aside", { class: "side" },
      brand(),
      sections,
      h("div", { class: "account" },
        await collectionPicker({ mayLeave, onchange: changeCollection }),
        h("a", { href: "docs" }, "API"),
        button("Sign out", signOut, { class: "link" }))),
    main,
    toasts);
  addEventListener("hashchange", navigate);
  addEventListener("beforeunload", (event) => session.key && shown.unsaved() && event.preventDefault());
  // A file that is dropped on a screen with no use for it would replace the page.
  for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
  draw();
}

async function navigate() {
  const wanted = location.href;
  history.replaceState(null, "", shown.address);
  if (!await mayLeave()) return;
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
  const bySection = Map.groupBy(screens, ({ section }) => section);
  const link = (to, current, ...label) => h("a", { href: `#${to.name}`, "aria-current": current && "page" }, label);

  shown?.controller.abort();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const visit = (shown = { address: location.href, controller: new AbortController(), unsaved: () => null });
  const protect = (unsaved) => (visit.unsaved = unsaved);

  document.title = `${screen.title} · ${screen.section} · Mien`;
  fill(sections, [...bySection].map(([section, [first]]) =>
    link(first, section === screen.section, icon(section.toLowerCase()), section)));
  fill(main,
    h("header", { class: "heading" },
      h("h1", { tabindex: -1 }, screen.section),
      h("nav", { class: "tabs", "aria-label": screen.section },
        bySection.get(screen.section).map((each) => link(each, each === screen, each.title)))),
    fill(outage),
    screen.draw({ signal: visit.controller.signal, id: id && encodeURIComponent(id), protect }));
}
