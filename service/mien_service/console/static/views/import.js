// Enrolling and updating many people at once: read the files, show the plan, carry it out.

import { call } from "../api.js";
import { fill } from "../dom.js";
import { chosenFiles, droppedFiles } from "../dropped-files.js";
import { listed } from "../format.js";
import { icon } from "../icons.js";
import { latest } from "../tasks.js";
import { attempt, errorBox, statusBox } from "../ui/feedback.js";
import { dropZone, filePicker } from "../ui/photo-source.js";
import {
  actions,
  button,
  card,
  muted,
  notice,
  paragraph,
  progress,
  stack,
  working,
} from "../ui/widgets.js";
import { outcomeCard, planCard } from "./import-plan.js";
import { askAboutTable, chooseTable, QUESTIONS } from "./import-questions.js";
import { Roster } from "./import-roster.js";
import { cellsTable } from "./import-tables.js";

const ZIP = /\.zip$/i;
/** Office programs leave hidden copies and lock files beside a table. */
const TABLE = /(^|\/)[^/.~][^/]*\.(csv|tsv|xls[xmb]?|ods)$/i;
const HIDDEN = /(^|\/)\./;

export function importView({ signal, protect }) {
  const errors = errorBox();
  const work = stack();
  let running = null;

  /** Runs the steps up to the plan. A later choice of files ends them. */
  const prepare = latest(signal, async (current, steps) => {
    fill(work, working("Reading the files…"));
    try {
      fill(work, await steps(current)).scrollIntoView({ block: "nearest" });
    } catch (problem) {
      if (!current.aborted) fill(work, problem.cells && badCellsCard(problem));
      if (!problem.cells) throw problem;
    }
  });
  const receive = (files) =>
    running || attempt(() => prepare(async (current) => read(await sort(files), current)), errors);
  const counting = (place, words) => (done, total) =>
    fill(place, progress(done, total, `${words}: ${done} of ${total}`));

  async function read(source, current) {
    const found = source && (await findPeople(source.form, current));
    if (!found) return null;
    const roster = new Roster(found, source, current);
    await roster.readDigests(counting(work, "Reading photos"));
    let plan = await roster.compare({ dry_run: true });
    if (plan.enabled > 0 && plan.people.some(({ new_photos }) => new_photos.length > 0)) {
      // Only the face tells whether a newcomer is enrolled under another name.
      await roster.sendPhotos(plan, {
        dry_run: true,
        onprogress: counting(work, "Checking faces"),
      });
      plan = await roster.compare({ dry_run: true });
    }
    const readAgain = (answers) =>
      prepare((next) => read({ ...source, form: { ...source.form, ...answers } }, next));
    return show({ roster, notes: columnsNote(found, readAgain), signal: current }, plan);
  }

  function show(context, plan) {
    return planCard({ ...context, plan, start: (fields) => carryOut(context, fields) });
  }

  async function carryOut(context, fields) {
    const { roster } = context;
    const [status, accepted] = [statusBox(), new Set()];
    running = new AbortController();
    try {
      const plan = await roster.compare(fields);
      const tools = button("Stop", () => running.abort());
      fill(work, card({ title: "Importing", tools }, status));
      const stop = AbortSignal.any([signal, running.signal]);
      let [last, failure] = [plan, null];
      try {
        await roster.sendPhotos(plan, { accepted, stop, onprogress: counting(status, "People") });
        // This notes what the list gave the newcomers, and holds back the known faces.
        last = await roster.compare({});
      } catch (error) {
        failure = error;
      }
      const again = async () => fill(work, show(context, await roster.compare({ dry_run: true })));
      fill(work, outcomeCard({ roster, plan, last, accepted, failure, again, ...fields }));
    } finally {
      running = null;
    }
  }

  protect(() => running && "The import will stop. What is done already stays so.");
  const choose = (files) => files.length > 0 && receive(chosenFiles(files));
  const purpose =
    "Bring a staff list, photos that are named after their people, or both. A list can be imported again whenever it changes.";
  return [
    card({ title: "Import", purpose }, [
      dropZone(
        (transfer) => receive(droppedFiles(transfer)),
        signal,
        muted("Drop a spreadsheet, a folder or a zip here. You will see the plan first."),
        actions(
          filePicker([icon("folder"), "Choose a folder"], { webkitdirectory: true }, choose),
          filePicker([icon("upload"), "Choose files"], { multiple: true }, choose),
        ),
      ),
      errors,
    ]),
    work,
  ];
}

/** The files, the path of their zip and the form that describes them. Null if the user gives up. */
async function sort(arriving) {
  const files = await arriving;
  const paths = [...files.keys()];
  const table = await chooseTable(paths.filter((path) => TABLE.test(path)));
  if (table === null) return null;
  const others = paths.filter((path) => !TABLE.test(path) && !HIDDEN.test(path));
  if (others.length === 0 || !others.every((path) => ZIP.test(path))) {
    const form = { name: table, file: files.get(table), paths: new Blob([paths.join("\n")]) };
    return { files, form };
  }
  if (others.length > 1) throw new Error("Import one zip at a time, or unzip them into a folder.");
  const [zip] = others;
  const beside = { spreadsheet: files.get(table), spreadsheet_name: table };
  return { files, zip, form: { name: zip, file: files.get(zip), ...beside } };
}

/** Adds the user's answers to `form`. Resolves to null if they give up at a question. */
async function findPeople(form, signal) {
  while (true) {
    try {
      return await call("POST", "imports/plan", { form, signal });
    } catch (problem) {
      if (problem.code === "too_large")
        throw new Error(problem.detail ?? "This is too large. Unzip it, and drop the folder.");
      if (!QUESTIONS[problem.code]) throw problem;
      const answers = await askAboutTable(problem);
      if (!answers) return null;
      Object.assign(form, answers);
    }
  }
}

/** Says which columns were not read, and offers to read them. */
function columnsNote({ columns, ignored_columns: ignored, skipped }, readAgain) {
  const headings = [...new Set([...Object.values(columns).flat(), ...ignored])];
  if (headings.length === 0) {
    // Asking for a column that the spreadsheet lacks brings the question with its headings.
    const use = () => readAgain({ columns: JSON.stringify({ subject: "subject" }) });
    const isSetAside = skipped.some(({ file }) => TABLE.test(file));
    return isSetAside && actions(button("Use the spreadsheet…", use, { class: "small" }));
  }
  const choose = async () => {
    const answers = await askAboutTable({ code: "missing_columns", headings, columns });
    if (answers) await readAgain(answers);
  };
  const unread = listed(ignored.map((heading) => `“${heading}”`));
  return notice(ignored.length > 0 ? "warn" : "good", [
    paragraph(ignored.length > 0 ? `Ignored columns: ${unread}.` : "Every column was read."),
    button("Choose the columns…", choose, { class: "small" }),
  ]);
}

const badCellsCard = ({ file, cells }) =>
  card(
    {
      title: "Nothing was imported",
      purpose: `Mend these in ${file}, and choose the files again.`,
    },
    cellsTable(cells),
  );
