// What the service cannot tell from a spreadsheet alone.

import { ask } from "../ui/dialogs.js";
import { choice, fieldRow } from "../ui/forms.js";
import { muted } from "../ui/widgets.js";

export const COLUMNS = {
  subject: "Name or staff number",
  surname: "Surname, if separate",
  image: "Photo's file name",
  label: "Display name",
  groups: "Groups",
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
  ["mac-roman", "Western European, from an old Mac"],
  ["utf-16", "Any, saved as “Unicode text”"],
];

/** By the code of the refusal. `answer` turns the form's values into fields of the next request. */
export const QUESTIONS = {
  missing_columns: {
    title: "Which column is which?",
    fields: ({ headings, columns }) => [
      fieldRow(
        Object.entries(COLUMNS).map(([name, label]) => {
          const value = name === "surname" ? columns?.subject?.[1] : columns?.[name]?.[0];
          return choice(label, { name, value, required: name === "subject" }, [
            ["", "None"],
            ...headings,
          ]);
        }),
      ),
      muted("With no column of photos, a person gets those that are named after them."),
    ],
    answer: ({ subject, surname, ...others }) => {
      const columns = { subject: surname ? [subject, surname] : subject, ...others };
      return { columns: JSON.stringify(columns, (_, heading) => heading ?? []) };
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

/** The path of the table that lists the people, if there is one. Null if the user gives up. */
export async function chooseTable(paths) {
  if (paths.length < 2) return paths[0];
  const options = [...paths, ["", "None: go by the photos' names"]];
  const answer = await ask(
    { title: "Which spreadsheet lists the people?", verb: "Continue", submit: (values) => values },
    choice("Spreadsheet", { name: "path" }, options),
  );
  return answer && (answer.path ?? undefined);
}
