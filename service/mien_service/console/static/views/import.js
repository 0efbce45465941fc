// Enrolling many people at once. The service works out who is who, and this page sends the photos.

import { call } from "../api.js";
import { fill } from "../dom.js";
import { chosenFiles, droppedFiles } from "../dropped-files.js";
import { count } from "../format.js";
import { icon } from "../icons.js";
import { session } from "../session.js";
import { latest } from "../tasks.js";
import { attempt, errorBox, statusBox } from "../ui/feedback.js";
import { dropZone, filePicker } from "../ui/photo-source.js";
import { actions, button, card, muted, progress, stack, working } from "../ui/widgets.js";
import { askAboutTable, chooseTable, QUESTIONS } from "./import-questions.js";
import { ImportRun, peopleTable, problemsTable } from "./import-run.js";

const ZIP = /\.zip$/i;
/** Office programs leave hidden copies and lock files beside a table. */
const TABLE = /(^|\/)[^/.~][^/]*\.(csv|tsv|xlsx|xls|ods)$/i;

export function importView({ signal, protect }) {
  const errors = errorBox();
  const work = stack();
  let run = null;

  const prepare = latest(signal, async (current, arriving) => {
    fill(work, working("Reading the files…"));
    const files = await arriving;
    const plan = await planImport(files, current).finally(() => current.aborted || fill(work));
    if (plan)
      fill(
        work,
        preview(plan, () => start(plan, files)),
      );
  });
  const receive = (files) => run?.isRunning || attempt(() => prepare(files), errors);

  async function start(plan, files) {
    const status = statusBox();
    const total = plan.people.length;
    run = new ImportRun(plan, files, (done) =>
      fill(status, progress(done, total, `${done} of ${count(total, "person", "people")}`)),
    );
    fill(work, card({ title: "Importing", tools: button("Stop", () => run.stop()) }, status));
    await run.finish(signal);
    fill(work, card({ title: run.isComplete ? "Imported" : "Stopped" }, run.report()));
  }

  protect(() => run?.isRunning && "The import will stop. Those who are enrolled already stay so.");
  const choose = (files) => files.length > 0 && receive(chosenFiles(files));
  const purpose =
    "Name each photo after its person, give each person a folder, or put a spreadsheet beside the photos.";
  return [
    card({ title: "Import", purpose }, [
      dropZone(
        (transfer) => receive(droppedFiles(transfer)),
        signal,
        muted("Drop a folder or a zip here. Nobody is enrolled until you have seen the list."),
        actions(
          filePicker([icon("folder"), "Choose a folder"], { webkitdirectory: true }, choose),
          filePicker([icon("upload"), "Choose a zip or files"], { multiple: true }, choose),
        ),
      ),
      errors,
    ]),
    work,
  ];
}

/** Resolves to null if the user gives up at a question. */
async function planImport(files, signal) {
  const paths = [...files.keys()];
  const isZip = paths.length === 1 && ZIP.test(paths[0]);
  const name = isZip ? paths[0] : await chooseTable(paths.filter((path) => TABLE.test(path)));
  const form = { name, file: files.get(name), paths: isZip ? null : new Blob([paths.join("\n")]) };
  while (true) {
    try {
      return await call("POST", "imports/plan", { form, signal });
    } catch (problem) {
      if (problem.code === "too_large")
        throw new Error("This is too large to read at once. Unzip it, and drop the folder.");
      if (!QUESTIONS[problem.code]) throw problem;
      const answers = await askAboutTable(problem);
      if (!answers) return null;
      Object.assign(form, answers);
    }
  }
}

function preview({ people, rejected, skipped }, start) {
  const photos = people.reduce((sum, person) => sum + person.photos.length, 0);
  const found = count(people.length, "person", "people");
  const tools = people.length > 0 && button(`Enrol ${found}`, start, { class: "primary" });
  const purpose = `${found} and ${count(photos, "photo")}, for the collection ${session.collection}.`;
  return card(
    { title: people.length > 0 ? "Ready to import" : "Nobody was found", purpose, tools },
    problemsTable([...rejected, ...skipped]),
    peopleTable(people),
  );
}
