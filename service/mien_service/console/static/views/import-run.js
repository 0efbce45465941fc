// Carrying out an import's plan, and the tables that describe it.

import { unzipped } from "../dropped-files.js";
import { enrol } from "../enrolment.js";
import { count } from "../format.js";
import { PagedTable } from "../ui/table.js";
import { notice, paragraph, strong } from "../ui/widgets.js";
import { explain, photoFault } from "../words.js";

/** Few, so that the doors stay quick meanwhile. */
const AT_ONCE = 2;
/** These concern one person. Any other failure would recur, so it stops the import. */
const PERSONAL = ["invalid_request", "too_large", "bad_image", "bad_hint"];

export class ImportRun {
  isRunning = true;
  #people;
  #files;
  #problems;
  #onprogress;
  #done = 0;
  #enrolled = 0;
  #failure = null;

  constructor({ people, rejected }, files, onprogress) {
    this.#people = people;
    this.#problems = [...rejected];
    this.#files = files;
    this.#onprogress = onprogress;
  }

  get isComplete() {
    return this.#done === this.#people.length;
  }

  /** Those whose photos are on their way are still finished. */
  stop() {
    this.isRunning = false;
  }

  async finish(signal) {
    const waiting = this.#people.values();
    const work = async () => {
      for (const person of waiting) {
        if (!this.isRunning) return;
        await this.#enrol(person, signal);
        this.#onprogress(++this.#done);
      }
    };
    const giveUp = (error) => {
      this.#failure = error;
      this.stop();
    };
    this.#onprogress(0);
    await Promise.all(Array.from({ length: AT_ONCE }, () => work().catch(giveUp)));
    this.stop();
  }

  report() {
    const isFlawless = this.isComplete && this.#problems.length === 0;
    return [
      notice(isFlawless ? "good" : "warn", [
        paragraph(
          `${this.#enrolled} of ${count(this.#people.length, "person", "people")} enrolled.`,
        ),
        this.#failure && paragraph(explain(this.#failure)),
        !this.isComplete &&
          paragraph("Drop the same files again to go on. No photo is enrolled twice."),
      ]),
      problemsTable(this.#problems),
    ];
  }

  async #enrol({ subject, details, photos }, signal) {
    const note = (file, detail) => this.#problems.push({ subject, file, detail });
    try {
      const loaded = await Promise.all(photos.map((photo) => this.#load(photo)));
      const { id, verdicts } = await enrol({ subject, ...details }, loaded, signal);
      if (id) this.#enrolled += 1;
      verdicts.forEach((verdict, index) => {
        const { path } = photos[index];
        if (verdict.code) note(path, photoFault(verdict).title);
        if (verdict.also_enrolled_as)
          note(path, `Enrolled, but this face is also enrolled as ${verdict.also_enrolled_as}.`);
      });
    } catch (error) {
      if (!PERSONAL.includes(error.code)) throw error;
      note(photos[0].path, explain(error));
    }
  }

  /** A damaged member of a zip is sent empty, and so is refused like any other damaged file. */
  async #load({ path, nose, zipped }) {
    const [zip] = this.#files.values();
    return {
      nose,
      file: zipped ? await unzipped(zip, zipped).catch(() => new Blob()) : this.#files.get(path),
    };
  }
}

export const peopleTable = (people) =>
  listing(people, {
    Person: ({ subject }) => strong(subject),
    "Display name": ({ details }) => details.label,
    Photos: ({ photos }) => photos.length,
  });

export const problemsTable = (problems) =>
  listing(problems, {
    "Needs a look": ({ file, line }) => [file, line && `, row ${line}`],
    Person: ({ subject }) => subject,
    Why: ({ detail }) => detail,
  });

/** A list of any length, shown a page at a time. */
function listing(items, columns) {
  if (items.length === 0) return null;
  const read = ({ limit, after = 0 }) => ({
    items: items.slice(after, after + limit),
    next: after + limit < items.length && after + limit,
  });
  const table = new PagedTable({ columns, read, signal: new AbortController().signal });
  table.reload();
  return table.element;
}
