// A list of what happened at the doors, in the collection's time.

import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { dayAndTime, spaced, ZONE } from "../format.js";
import { PagedTable } from "../ui/table.js";

/** Each item gets the `zone` of its times. `onread` gets the items of each first page. */
export function activityTable({ path, query, columns, onread = null, ...options }) {
  const note = h("p", { class: "muted zone" });
  const read = async (page, signal) => {
    const reply = await inCollection("GET", path, { query: { ...query(), ...page }, signal });
    const zone = reply.time_zone;
    fill(note, zone !== ZONE && reply.items.length > 0 && `Time zone: ${spaced(zone)}`);
    if (!page.after) onread?.(reply.items);
    return { ...reply, items: reply.items.map((item) => ({ ...item, zone })) };
  };
  const table = new PagedTable({ ...options, columns, read });
  table.element.prepend(note);
  table.reload();
  return table;
}

export const when = ({ created_at, zone }) => dayAndTime(created_at, zone);
