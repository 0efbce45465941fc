import { inCollection } from "../api.js";
import { fill, h } from "../dom.js";
import { count, day, headcount } from "../format.js";
import { attempt, errorBox } from "../ui/feedback.js";
import {
  badge,
  button,
  card,
  muted,
  paragraph,
  personLink,
  progress,
  stack,
} from "../ui/widgets.js";
import { fullName, merge } from "./merge.js";
import { statusBadges } from "./people.js";
import { storedFace } from "./person-photos.js";

/** The search pauses once it has found this many more pairs. */
const PAIRS = 20;

export function duplicatesView({ signal }) {
  const errors = errorBox();
  const list = h("ul", { class: "pairs" });
  const footer = h("div", { class: "footer", role: "status" });
  const pairs = new Map();
  let checked = 0;

  async function search(after) {
    const { total } = await inCollection("GET", "subjects", { query: { limit: 1 }, signal });
    const enough = pairs.size + PAIRS;
    do {
      fill(
        footer,
        progress(checked, total, `Checked ${checked.toLocaleString()} of ${headcount(total)}`),
      );
      const page = await inCollection("GET", "subjects/duplicates", { query: { after }, signal });
      page.items.forEach(add);
      checked += page.checked;
      after = page.next;
    } while (after && pairs.size < enough);
    fill(footer, after && button("Look further", () => search(after)));
    if (!after) sayIfNone();
  }
  const sayIfNone = () =>
    pairs.size === 0 &&
    !footer.firstChild &&
    fill(footer, h("p", { class: "empty" }, "Nobody seems to be enrolled twice."));

  function add(pair) {
    list.append(draw(h("li"), pair));
  }
  function draw(item, pair) {
    const side = (kept, gone) =>
      candidate(kept, signal, async () => {
        const merged = await merge(gone, kept);
        if (merged) showMerge(gone, merged);
      });
    pairs.set(item, pair);
    return fill(item, [
      paragraph(
        pair.same_face && badge("Same face", "warn"),
        pair.same_name && badge("Same name", "warn"),
      ),
      side(pair.other, pair.subject),
      side(pair.subject, pair.other),
    ]);
  }
  function showMerge(gone, merged) {
    for (const [item, pair] of pairs) {
      const sideOf = ({ subject_id }) =>
        ["subject", "other"].find((side) => pair[side].subject_id === subject_id);
      if (sideOf(gone) && pairs.delete(item)) item.remove();
      else if (sideOf(merged)) draw(item, { ...pair, [sideOf(merged)]: merged });
    }
    sayIfNone();
  }

  attempt(search, errors);
  const purpose =
    "A door cannot choose between two records of one face. Keep one, and the other is merged into it.";
  return card({ title: "Likely duplicates", purpose }, list, errors, footer);
}

function candidate(person, signal, keep) {
  const photo = h("div");
  attempt(async () => {
    const { faces } = await inCollection("GET", `subjects/${person.subject_id}`, { signal });
    fill(photo, faces.length > 0 && storedFace(faces[0].face_id, signal));
  });
  return h("div", { class: "candidate" }, [
    photo,
    stack(
      personLink(person),
      muted(
        `${count(person.photos, "photo")}, enrolled ${day(person.created_at)} `,
        statusBadges(person),
      ),
      button("Keep this one", keep, { "aria-label": `Keep ${fullName(person)}` }),
    ),
  ]);
}
