// Sending a person's photos, in as many requests as the service's limits need.

import { inCollection } from "./api.js";

const BATCH = { photos: 50, bytes: 64e6 };

/**
 * `photos` is a list of { file, nose }. Resolves to the subject's id, unless none was accepted,
 * and a verdict for each photo. The verdict of a refused photo has a `code`.
 */
export async function enrol(fields, photos, signal) {
  const verdicts = [];
  let id = null;
  for (const batch of batches(photos)) {
    const noses = JSON.stringify(batch.map(({ nose }) => nose ?? null));
    const form = { ...fields, images: batch.map(({ file }) => file), noses };
    const reply = await inCollection("POST", "enrol", { form, signal }).catch((problem) => {
      if (problem.rejected) return problem;
      throw problem;
    });
    verdicts.push(
      ...[...(reply.accepted ?? []), ...reply.rejected].sort((a, b) => a.index - b.index),
    );
    id = reply.subject_id ?? id;
  }
  return { id, verdicts };
}

/** The verdicts that one person's photos would get under a new name. Nothing is stored. */
export async function checkPhotos(photos, signal) {
  const fields = { subject: `check ${Math.random()}`, dry_run: true };
  return (await enrol(fields, photos, signal)).verdicts;
}

function* batches(photos) {
  let batch = [];
  for (const photo of photos) {
    const bytes = [...batch, photo].reduce((sum, { file }) => sum + file.size, 0);
    if (batch.length === BATCH.photos || (batch.length > 0 && bytes > BATCH.bytes)) {
      yield batch;
      batch = [];
    }
    batch.push(photo);
  }
  yield batch;
}
