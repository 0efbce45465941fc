// Hours and the roll call need a door that leads in and one that leads out.

import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { session } from "../session.js";
import { attempt } from "../ui/feedback.js";
import { link, notice } from "../ui/widgets.js";

/** It stays empty if there are both. `consequence` ends the sentence that says what is missing. */
export function directionsNotice(consequence, signal) {
  const place = h("div", { class: "directions" });
  attempt(async () => {
    const { items } = await inCollection("GET", "doors", { signal });
    const missing = ["in", "out"].filter((way) => !items.some((door) => door.direction === way));
    if (missing.length === 0) return;
    const advice = session.managesServer && ["Set this under ", link("doors", "Doors"), "."];
    const text = `No door is marked as the way ${missing.join(" or ")}, so ${consequence}. `;
    fill(place, notice("warn", text, advice));
  });
  return place;
}
