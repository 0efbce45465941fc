// The people of an import, and the requests about them. The service plans; this sends the photos.

import { call, inCollection } from "../api.js";
import { unzipped } from "../dropped-files.js";
import { enrol } from "../enrolment.js";
import { explain, photoFault } from "../words.js";

/** Few, so that the doors stay quick meanwhile. */
const AT_ONCE = 2;
/** These concern one person. Any other failure would recur, so it stops the import. */
const PERSONAL = ["invalid_request", "too_large", "bad_image", "bad_hint", "unknown_subject"];

export class Roster {
  /** By subject. Each has `photos`, and the choices to `allow` for them. */
  people;
  #leftOut;
  #faults = new Map();
  #fileOf;
  #signal;

  /** `found` is the reply of /imports/plan, and `files` are by their paths. */
  constructor(found, { files, zip }, signal) {
    const people = [...found.people, ...found.without_photos].sort((a, b) => a.line - b.line);
    this.people = new Map(people.map((person) => [person.subject, { ...person, allow: [] }]));
    this.#leftOut = [...found.rejected, ...found.skipped];
    this.#signal = signal;
    // A damaged member of a zip is sent empty, and so is refused like any other damaged file.
    this.#fileOf = ({ path, zipped }) =>
      zipped ? unzipped(files.get(zip), zipped).catch(() => new Blob()) : files.get(path);
  }

  /** The rows and photos that cannot be used, with the reasons. */
  get problems() {
    return [...this.#leftOut, ...this.#faults.values()];
  }

  /** By these the service knows which photos it has, without being sent them. */
  readDigests(onprogress) {
    const photos = [...this.people.values()].flatMap(({ photos }) => photos);
    const read = async (photo) =>
      (photo.sha256 = await sha256(await this.#fileOf(photo), this.#signal));
    return inTurns(photos, read, onprogress, this.#signal);
  }

  /** Resolves to the plan. Unless `dry_run`, the service has made all its changes but the photos. */
  compare(options) {
    const lines = [...this.people.values()].map((person) => `${JSON.stringify(person)}\n`);
    const form = { file: new Blob(lines), ...options };
    return inCollection("POST", "imports", { form, signal: this.#signal });
  }

  /** Adds each subject of whom a photo was accepted to `accepted`. `stop` ends it early. */
  sendPhotos(plan, { dry_run, accepted = new Set(), onprogress, stop = this.#signal }) {
    const send = async (planned) =>
      (await this.#send(planned, dry_run)) && accepted.add(planned.subject);
    const waiting = plan.people.filter(({ new_photos }) => new_photos.length > 0);
    return inTurns(waiting, send, onprogress, stop);
  }

  async #send({ subject, subject_id, new_photos, unique }, dry_run) {
    const { details, line, photos: all } = this.people.get(subject);
    const photos = new_photos.map((index) => all[index]);
    const note = (photo, detail) =>
      this.#faults.set(photo, { subject, line, file: photo.path, detail });
    const load = async (photo) => ({ nose: photo.nose, file: await this.#fileOf(photo) });
    try {
      const fields = { subject, unique, dry_run, ...(subject_id ? { subject_id } : details) };
      const { verdicts } = await enrol(fields, await Promise.all(photos.map(load)), this.#signal);
      photos.forEach((photo, index) => {
        const { code, also_enrolled_as } = verdicts[index];
        this.#faults.delete(photo);
        if (code === "known_face") photo.also_enrolled_as = also_enrolled_as;
        else if (code) note(photo, adviceOn(verdicts[index]));
      });
      return verdicts.some(({ code }) => !code);
    } catch (error) {
      if (!PERSONAL.includes(error.code)) throw error;
      note(photos[0], explain(error));
      return false;
    }
  }
}

/** The usual advice for these is to click a nose, which an import has no place for. */
const ADVICE = {
  no_face: "Use a closer, clearer photo.",
  several_faces: "Crop it to one face, or enrol it under “One person”.",
};

function adviceOn(verdict) {
  const { title, advice } = photoFault(verdict);
  return `${title}. ${ADVICE[verdict.code] ?? advice}`;
}

async function sha256(file, signal) {
  if (!isSecureContext)
    return (await call("POST", "imports/digest", { form: { file }, signal })).sha256;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** After a failure or `stop`, no more is begun, and what is under way is still finished. */
async function inTurns(items, task, onprogress, stop) {
  const waiting = items.values();
  let [done, failure] = [0, null];
  const work = async () => {
    for (const item of waiting) {
      if (failure || stop.aborted) return;
      await task(item).catch((error) => (failure = error));
      onprogress(++done, items.length);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  if (failure) throw failure;
  if (done < items.length) stop.throwIfAborted();
}
