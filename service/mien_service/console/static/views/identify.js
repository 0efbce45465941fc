import { call, inCollection, photoFields, session } from "../api.js";
import { fill, h } from "../dom.js";
import { photoSource } from "../photo-source.js";
import { Stage } from "../stage.js";
import { badge, errorBox, heading, latest, muted, spaced } from "../widgets.js";

const DECISIONS = {
  match: { tone: "good" },
  unknown: { tone: "plain", title: "Unknown", reason: "Nobody enrolled looks enough like this." },
  ambiguous: { tone: "warn", title: "Too close to call", reason: "Two people fit about as well." },
};

export function identifyView(signal) {
  const [errors, guard] = errorBox();
  const picture = h("div", { class: "stack" });
  const answer = h("div", { class: "stack", role: "status" },
    muted("The decision and the nearest three people appear here. The photo is not kept."));

  const identify = guard(latest(async (signal, stage) => {
    stage.draw(null);
    fill(answer);
    const request = { form: photoFields(stage.photo), signal };
    const result = await inCollection("POST", "identify", request);
    fill(answer, decision(result), result.matches && candidates(result), facts(result));
    const [{ faces }, { geometry }] = await Promise.all([
      call("POST", "analyse", request),
      call("GET", "models/active", { signal }),
    ]);
    stage.draw(faces[0], geometry.contours);
  }));

  const show = (photo) => {
    session.photo = photo;
    const stage = new Stage(photo, () => identify(stage));
    fill(picture, stage.element, muted("Click a nose to choose another face."));
    identify(stage);
  };
  if (session.photo) show(session.photo);

  return [
    heading("Identify", "Who is this? Show a photo, or use the webcam."),
    h("div", { class: "columns" },
      h("section", { class: "card stack" }, picture, photoSource(([file]) => show({ file }), { signal })),
      h("section", { class: "card stack" }, errors, answer)),
  ];
}

function decision(result) {
  const { tone, title, reason } = DECISIONS[result.decision];
  const nobody = result.matches?.length === 0 && "Nobody is enrolled in this collection yet.";
  return h("div", { class: `decision ${tone}` },
    badge(result.decision, tone),
    h("h2", {}, title ?? result.label ?? result.subject),
    h("p", {}, nobody || reason || (result.label && result.subject)));
}

/** One bar a person: its length is the score, its colours each cue's share of the evidence. */
function candidates({ matches, threshold }) {
  if (!matches.length) return null;
  const full = Math.max(matches[0].score, threshold) * 1.1;
  const percent = (score) => `${(100 * Math.max(score, 0)) / full}%`;
  const row = (match) => {
    const shares = cueShares(match.cues);
    return h("li", {},
      h("div", { class: "spread" },
        h("strong", {}, match.label ?? match.subject),
        h("span", { class: "number" }, match.score.toFixed(1))),
      h("div", { class: "track", "aria-hidden": "true" },
        shares.map(([cue, share]) =>
          h("span", { class: `cue ${cue}`, style: { width: percent(share * match.score) } })),
        h("span", { class: "threshold", style: { left: percent(threshold) } })),
      h("div", { class: "legend" },
        shares.map(([cue, share]) =>
          h("span", {}, h("i", { class: `cue ${cue}` }), `${cue} ${Math.round(100 * share)}%`))));
  };
  return [
    h("ol", { class: "candidates" }, matches.map(row)),
    muted(`The line marks ${threshold.toFixed(1)}, the score that a match needs.`),
  ];
}

function cueShares(cues) {
  const evidence = Object.entries(cues).map(([cue, score]) => [cue, Math.max(score, 0)]);
  const total = evidence.reduce((sum, [, score]) => sum + score, 0) || 1;
  return evidence.map(([cue, score]) => [cue, score / total]);
}

function facts({ face, model }) {
  const covered = face.occluded.map((region) => badge(spaced(region), "warn"));
  return h("dl", { class: "facts" },
    h("dt", {}, "Covered"), h("dd", {}, covered.length ? covered : "nothing"),
    h("dt", {}, "Face"), h("dd", {}, `${face.box[2] - face.box[0]} pixels wide`),
    h("dt", {}, "Model"), h("dd", {}, model));
}
