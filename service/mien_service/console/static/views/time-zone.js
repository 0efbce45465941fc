// A collection's time zone, for which the browser's own is offered.

import { call } from "../api.js";
import { h } from "../dom.js";
import { ZONE } from "../format.js";
import { toast } from "../ui/feedback.js";
import { field } from "../ui/forms.js";
import { button, notice, paragraph } from "../ui/widgets.js";

/** A zone can have several names. */
const isBrowsers = (timeZone) =>
  new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone === ZONE;

export const zoneField = (value) => [
  field(
    "Time zone",
    { name: "time_zone", value, required: true, list: "zones" },
    `Doors' hours, last days and attendance follow it. This browser is in ${ZONE}.`,
  ),
  h(
    "datalist",
    { id: "zones" },
    [...new Set([ZONE, "UTC", ...Intl.supportedValuesOf("timeZone")])].map((value) =>
      h("option", { value }),
    ),
  ),
];

/** A notice if the collection keeps another time than this browser. */
export async function zoneOffer(name, signal) {
  const { items } = await call("GET", "collections", { signal });
  const zone = items.find((each) => each.name === name)?.time_zone;
  if (!zone || isBrowsers(zone)) return null;
  const offer = notice(
    "warn",
    paragraph(`The doors of “${name}” keep the time of ${zone}, and this browser is in ${ZONE}.`),
    button(`Use ${ZONE}`, async () => {
      await call("PATCH", `collections/${encodeURIComponent(name)}`, { json: { time_zone: ZONE } });
      toast(`${name} now keeps the time of ${ZONE}.`);
      offer.remove();
    }),
  );
  return offer;
}
