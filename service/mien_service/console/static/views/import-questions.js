// What the service cannot tell from a spreadsheet alone.

import { ask } from "../ui/dialogs.js";
import { choice, fieldRow } from "../ui/forms.js";
import { muted } from "../ui/widgets.js";

const COLUMNS = {
  subject: "Name or staff number",
  surname: "Surname, if separate",
  image: "Photo's file name",
  label: "Display name",
  consent: "Consent note",
  valid_from: "First day",
  valid_until: "Last day",
  expires_at: "Erase on",
};
const ENCODINGS = [
  ["cp1252", "Western European"],
  ["cp1250", "Central European"],
  ["cp1251", "Cyrillic"],
  ["cp1253", "Greek"],
  ["cp1254", "Turkish"],
  ["cp1255", "Hebrew"],
  ["cp1256", "Arabic"],
  ["cp932", "Japanese"],
  ["cp949", "Korean"],
  ["gb18030", "Simplified Chinese"],
  ["cp950", "Traditional Chinese"],
];

/** By the code of the refusal. `answer` turns the form's values into fields of the next request. */
export const QUESTIONS = {
  missing_columns: {
    title: "Which column is which?",
    fields: ({ headings }) =>
      fieldRow(
        Object.entries(COLUMNS).map(([name, label]) =>
          choice(label, { name, required: name === "subject" }, [
            ["", "None"],
            ...headings.map((each) => [each, each]),
          ]),
        ),
      ),
    answer: ({ subject, surname, ...others }) => {
      const columns = { subject: surname ? [subject, surname] : subject, ...others };
      return { columns: JSON.stringify(columns, (_, heading) => heading ?? undefined) };
    },
  },
  ambiguous_date: {
    title: "How are the dates written?",
    fields: () =>
      choice("03/04/2030 means", { name: "dates", required: true }, [
        ["", "Choose"],
        ["dmy", "3 April"],
        ["mdy", "March 4"],
      ]),
  },
  bad_encoding: {
    title: "Which script are the names in?",
    fields: () => [
      muted("The file does not say. Check the names in the list that follows."),
      choice("Script", { name: "encoding" }, ENCODINGS),
    ],
  },
  bad_zip_encoding: {
    title: "Which of these is spelt right?",
    fields: ({ readings }) =>
      choice("A file in the zip", { name: "zip_encoding" }, Object.entries(readings)),
  },
};

export function askAboutTable(problem) {
  const { title, fields, answer = (values) => values } = QUESTIONS[problem.code];
  return ask({ title, verb: "Continue", submit: answer }, fields(problem));
}

/** The path of the table that lists the people, if there is one. */
export async function chooseTable(paths) {
  if (paths.length < 2) return paths[0];
  const options = [...paths.map((path) => [path, path]), ["", "None: go by the photos' names"]];
  const answer = await ask(
    { title: "Which spreadsheet lists the people?", verb: "Continue", submit: (values) => values },
    choice("Spreadsheet", { name: "path" }, options),
  );
  return answer?.path;
}
