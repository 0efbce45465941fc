// Every screen, by section, with the keys that may see it.
//
// `draw({ signal, id, protect })` returns the screen's elements. The signal fires when the screen
// is left, and `id` is what follows its name in the address. `protect(unsaved)` makes leaving ask
// first whenever `unsaved()` returns what would be lost.

import { session } from "./session.js";
import { arrivalsView } from "./views/arrivals.js";
import { attemptsView } from "./views/attempts.js";
import { attendanceView } from "./views/attendance.js";
import { auditView } from "./views/audit.js";
import { collectionsView } from "./views/collections.js";
import { doorsView } from "./views/doors.js";
import { duplicatesView } from "./views/duplicates.js";
import { enrolView } from "./views/enrol.js";
import { eventsView } from "./views/events.js";
import { identifyView } from "./views/identify.js";
import { importView } from "./views/import.js";
import { keysView } from "./views/keys.js";
import { modelsView } from "./views/models.js";
import { peopleView } from "./views/people.js";
import { personView } from "./views/person.js";
import { presenceView } from "./views/presence.js";
import { reconstructView } from "./views/reconstruct.js";

const scope = (name) => () => session.may(name);
const managesServer = () => session.managesServer;
const readsAudit = () => session.may("audit") && session.key.collection === null;
const peopleOrPerson = (context) => (context.id ? personView : peopleView)(context);

/** @typedef {{ name: string, title: string, allowed: () => boolean, draw: Function }} Screen */

/** @type {Record<string, Screen[]>} */
const SECTIONS = {
  Activity: [
    { name: "arrivals", title: "Arrivals", allowed: scope("arrivals"), draw: arrivalsView },
    { name: "attendance", title: "Attendance", allowed: scope("arrivals"), draw: attendanceView },
    { name: "presence", title: "Roll call", allowed: scope("arrivals"), draw: presenceView },
    { name: "attempts", title: "Failed attempts", allowed: scope("admin"), draw: attemptsView },
  ],
  People: [
    { name: "subjects", title: "Everybody", allowed: scope("enrol"), draw: peopleOrPerson },
    {
      name: "duplicates",
      title: "Likely duplicates",
      allowed: scope("enrol"),
      draw: duplicatesView,
    },
  ],
  Enrol: [
    { name: "enrol", title: "One person", allowed: scope("enrol"), draw: enrolView },
    { name: "import", title: "Import", allowed: scope("enrol"), draw: importView },
  ],
  Identify: [
    { name: "identify", title: "Try a photo", allowed: scope("identify"), draw: identifyView },
    {
      name: "reconstruct",
      title: "Reconstruct",
      allowed: scope("identify"),
      draw: reconstructView,
    },
  ],
  Doors: [
    { name: "doors", title: "Doors and their keys", allowed: scope("admin"), draw: doorsView },
    { name: "keys", title: "Other keys", allowed: managesServer, draw: keysView },
  ],
  Settings: [
    { name: "collections", title: "Collections", allowed: scope("admin"), draw: collectionsView },
    { name: "events", title: "Events", allowed: managesServer, draw: eventsView },
    { name: "models", title: "Models", allowed: managesServer, draw: modelsView },
    { name: "audit", title: "Audit log", allowed: readsAudit, draw: auditView },
  ],
};

export const allowedScreens = () =>
  Object.entries(SECTIONS).flatMap(([section, screens]) =>
    screens.filter(({ allowed }) => allowed()).map((screen) => ({ ...screen, section })),
  );
