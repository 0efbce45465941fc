// A list that is read a page at a time.

import { fill, h } from "../dom.js";
import { isoDate } from "../format.js";
import { latest } from "../tasks.js";
import { attempt, errorBox } from "./feedback.js";
import { button, working } from "./widgets.js";

const MAX_PAGE = 1000;
const NEVER = new AbortController().signal;

export class PagedTable {
  #body = h("tbody");
  #footer = h("div", { class: "footer" }, working("Loading…"));
  #errors = errorBox();
  #more = button("Show more", () => this.#load(this.#items, this.#next));
  /** By their item's JSON. A row that has not changed stays in place, and so keeps the focus. */
  #rows = new Map();
  #items = [];
  #next = null;
  #loads = 0;
  #options;
  #read;

  /**
   * `columns` maps each heading to a function from an item to its cell.
   * `read({ limit, after }, signal)` fetches a page, and `empty()` says why there is no row.
   * With `paged` off, `read` gives the whole list, however long.
   */
  constructor({ columns, read, empty = null, signal = NEVER, pageSize = 50, paged = true }) {
    this.#options = { columns, empty, pageSize, paged };
    this.#read = latest(signal, (current, page) => read(page, current));
    this.element = h("div", { class: "stack" }, [
      frame(columns, this.#body),
      this.#errors,
      this.#footer,
    ]);
  }

  /** Show the first page, as after a change of filter. */
  reload() {
    return this.#load([]);
  }

  /** Read what is shown again. A load that the user asked for goes first. */
  async refresh() {
    const limit = Math.max(this.#items.length, this.#options.pageSize);
    if (this.#loads > 0 || (this.#options.paged && limit > MAX_PAGE)) return;
    const { items, next } = await this.#read({ limit });
    fill(this.#errors);
    this.#show(items, next);
  }

  async #load(kept, after) {
    this.#loads += 1;
    this.element.ariaBusy = "true";
    await attempt(async () => {
      const { items, next } = await this.#read({ limit: this.#options.pageSize, after });
      this.#show([...kept, ...items], next);
    }, this.#errors);
    this.#loads -= 1;
    this.element.ariaBusy = this.#loads > 0 ? "true" : null;
    if (this.#errors.firstChild) this.#show(kept, after, false);
  }

  #show(items, next, succeeded = true) {
    const { columns, empty } = this.#options;
    const before = this.#rows;
    const today = isoDate(Date.now()); // Rows that say "Today" are drawn again after midnight.
    this.#rows = new Map(
      items.map((item, index) => {
        const key = JSON.stringify([item.id ?? index, item, today]);
        return [key, before.get(key) ?? row(columns, item)];
      }),
    );
    for (const [key, element] of before) if (!this.#rows.has(key)) element.remove();
    let place = this.#body.firstChild;
    for (const element of this.#rows.values()) {
      if (element === place) place = place.nextSibling;
      else this.#body.insertBefore(element, place);
    }
    [this.#items, this.#next] = [items, next];
    if (next && this.#more.isConnected) return;
    fill(this.#footer, [
      next && this.#more,
      succeeded && !items.length && h("p", { class: "empty" }, empty()),
    ]);
  }
}

const frame = (columns, body) =>
  h("table", {}, [
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        Object.keys(columns).map((title) => h("th", {}, title)),
      ),
    ),
    body,
  ]);

const row = (columns, item) =>
  h(
    "tr",
    {},
    Object.entries(columns).map(([title, cell]) => h("td", { "data-title": title }, cell(item))),
  );
