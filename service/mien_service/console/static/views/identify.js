import { call, inCollection, photoFields } from "../api.js";
import { fill, h } from "../dom.js";
import { listed, nameOf, spaced } from "../format.js";
import { latest } from "../tasks.js";
import { attempt, errorBox } from "../ui/feedback.js";
import { photoSource } from "../ui/photo-source.js";
import { Stage } from "../ui/stage.js";
import {
  badge,
  card,
  columns,
  facts,
  muted,
  paragraph,
  stack,
  strong,
  working,
} from "../ui/widgets.js";
import { REASONS } from "../words.js";

const EXPLANATIONS = {
  no_one_close: "Nobody enrolled looks enough like this.",
  several_close: "Two people fit about as well. They may be one person, enrolled twice.",
};

export function identifyView({ signal }) {
  const errors = errorBox();
  const picture = stack();
  const answer = h(
    "div",
    { class: "stack", role: "status" },
    muted("The answer and the three nearest people appear here."),
  );

  const identify = latest(signal, async (current, stage) => {
    stage.draw(null);
    fill(answer, working("Looking…"));
    const form = photoFields(stage.photo);
    const result = await inCollection("POST", "identify", {
      form: { ...form, trial: true },
      signal: current,
    }).finally(() => current.aborted || fill(answer));
    fill(answer, decision(result), result.matches && candidates(result), aboutFace(result));
    answer.firstChild.scrollIntoView({ block: "nearest" });
    const [{ faces }, { geometry }] = await Promise.all([
      call("POST", "analyse", { form, signal: current }),
      call("GET", "models/active", { signal: current }),
    ]);
    stage.draw(faces[0], geometry?.contours);
  });

  const show = ([file]) => {
    const run = () => attempt(() => identify(stage), errors);
    const stage = new Stage({ file }, run);
    fill(picture, stage.element, muted("Click a nose to choose another face."));
    run();
  };

  return columns(
    card(
      { title: "Photo", purpose: "It is not kept, and a match here is not an arrival." },
      picture,
      photoSource(show, { signal }),
    ),
    card({ title: "Who is this?" }, errors, answer),
  );
}

function decision(result) {
  const isMatch = result.decision === "match";
  const tone = { match: "good", ambiguous: "warn" }[result.decision] ?? "";
  const nobody = result.matches?.length === 0 && "Nobody is enrolled in this collection yet.";
  return h("div", { class: `decision ${tone}` }, [
    isMatch && badge("Recognised", tone),
    h("h3", { dir: "auto" }, isMatch ? nameOf(result) : REASONS[result.reason].title),
    paragraph(
      isMatch
        ? result.label && result.subject
        : nobody || result.advice || EXPLANATIONS[result.reason],
    ),
  ]);
}

/** One bar a person: its length is the score, its colours each cue's share of the evidence. */
function candidates({ matches, threshold }) {
  if (!matches.length) return null;
  const full = Math.max(matches[0].score, threshold) * 1.1;
  const percent = (score) => `${(100 * Math.max(score, 0)) / full}%`;
  const row = (match) => {
    const shares = match.score > 0 ? cueShares(match.cues) : [];
    return h("li", {}, [
      h("div", { class: "spread" }, [
        strong(nameOf(match)),
        h("span", { class: "number" }, match.score.toFixed(1)),
      ]),
      h("div", { class: "track", "aria-hidden": "true" }, [
        shares.map(([cue, share]) =>
          h("span", { class: `cue ${cue}`, style: { width: percent(share * match.score) } }),
        ),
        h("span", { class: "threshold", style: { left: percent(threshold) } }),
      ]),
      h(
        "div",
        { class: "legend" },
        shares.map(([cue, share]) =>
          h("span", {}, h("i", { class: `cue ${cue}` }), `${cue} ${Math.round(100 * share)}%`),
        ),
      ),
    ]);
  };
  return [
    h("ol", { class: "candidates" }, matches.map(row)),
    muted(`The line marks ${threshold.toFixed(1)}, the score that a match needs.`),
  ];
}

/** @returns {[string, number][]} */
function cueShares(cues) {
  const evidence = (score) => Math.max(score, 0);
  const total = Object.values(cues).reduce((sum, score) => sum + evidence(score), 0) || 1;
  return Object.entries(cues).map(([cue, score]) => [cue, evidence(score) / total]);
}

const aboutFace = ({ face, model }) =>
  facts({
    Covered: face.occluded.length > 0 ? listed(face.occluded.map(spaced)) : "nothing",
    Face: `${face.box[2] - face.box[0]} pixels wide`,
    Model: model,
  });
