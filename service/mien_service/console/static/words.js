// The service's codes in a receptionist's words: what happened, and what to do next.

import { listed } from "./format.js";

const WAIT = "Try again in a minute. If it goes on, tell your administrator.";

/** What can be wrong with a photo: a short title, and advice. */
const PHOTO_FAULTS = {
  no_face: [
    "No face",
    "No face was found. Use a closer, clearer photo, or click the person's nose.",
  ],
  several_faces: ["Several faces", "Click the nose of the person you mean."],
  too_small: ["Too far away", "The face is too small. Come closer, or use a larger photo."],
  too_dark: ["Too dark", "The face is too dark. Add light in front of it."],
  blurred: ["Blurred", "The face is blurred. Hold still, and wipe the lens."],
  covered: ["Covered", "Much of the face is hidden. Take off any mask or sunglasses."],
  turned: ["Turned away", "The face is turned too far. Look towards the camera."],
  bad_fit: ["Unclear", "The face cannot be made out. Use a clearer photo."],
  bad_hint: ["No face there", "The mark is not on a face. Click the nose again."],
  bad_image: ["Damaged file", "This file cannot be opened as a photo. Choose another."],
  unsupported_image: ["Not a photo", "This kind of file cannot be read. Use a JPEG or a PNG."],
  too_large: ["Too large", "This is too large to send. Use a smaller file, or fewer at once."],
  other_person: [
    "Somebody else",
    "This does not look like their other photos. Check the name and the photo.",
  ],
};

const REFUSALS = {
  unreachable: "Mien is not answering. Check the network, then try again.",
  missing_key: "Type your key to sign in.",
  unknown_key:
    "This key is not known, or has been revoked. Check it, or ask your administrator for another.",
  missing_scope: "Your key does not allow this. Ask your administrator.",
  wrong_collection: "Your key is for another collection. Sign out, and use the right key.",
  unknown_subject: "This person is no longer here. Somebody has erased or merged them.",
  unknown_face: "This photo has been erased already.",
  subject_exists: "Somebody else has this name already. Choose another, or merge the two.",
  subject_changed: "Somebody changed one of them meanwhile. Look at both, then try again.",
  upload_timeout: "The upload took too long. Check the network, then try again.",
  overloaded: "Mien is busy. Try again in a moment.",
  starting: "Mien is starting. Try again in a moment.",
  upgrading: `Mien is being upgraded. ${WAIT}`,
  worker_lost: `Mien could not finish reading the photo. ${WAIT}`,
  worker_failed: "Mien cannot read faces at the moment. Tell your administrator.",
  corrupt_model: "Mien's model is damaged. Tell your administrator.",
  database_unavailable: `Mien cannot reach its records. ${WAIT}`,
  disk_full: "The server's disk is full, so nothing was saved. Tell your administrator.",
  no_earlier_model: "There is no earlier version to roll back to.",
};

/** The openings of the validator's own messages. */
const FIELD_FAULTS = {
  "Field required": "needs filling in",
  "String should match": "may hold only letters, digits, spaces, dots, dashes and underscores",
  "Input should be a valid URL": "is not a whole address, such as https://example.org/arrivals",
  "Input should": "has a value that cannot be used",
};

const LIMITS = {
  "less than or equal to": "at most",
  "less than": "under",
  "greater than or equal to": "at least",
  "greater than": "over",
};

/** The service puts names and commands between backticks. */
export const quoted = (text) => text.replace(/`(.*?)`/g, "“$1”");

export function photoFault({ code, detail }) {
  const [title, advice] = PHOTO_FAULTS[code] ?? ["Not usable", REFUSALS[code] ?? detail];
  return { title, advice };
}

/** Any error as a sentence or two. `labelOf` gives a field's label from its name in the API. */
export function explain(error, labelOf = () => null) {
  if (error.code === "would_lose_subjects") return cannotRead(error.lost);
  if (error.code === "invalid_request") return explainField(error.detail, labelOf);
  return PHOTO_FAULTS[error.code]?.[1] ?? REFUSALS[error.code] ?? quoted(error.message);
}

export function cannotRead(lost) {
  const names = lost.map(({ subject }) => subject);
  return `This version can read no photo of ${listed(names, 10)}. Enrol another photo of each.`;
}

function explainField(detail, labelOf) {
  const [, name, message] = detail.match(/^(\w+)\S*: (.*)/s) ?? [];
  if (!name) return detail;
  const label = `“${labelOf(name) ?? name}”`;
  const schemes = message.startsWith("URL scheme") && [...message.matchAll(/'(\w+)'/g)];
  if (schemes)
    return `${label} must start with ${schemes.map(([, scheme]) => `${scheme}://`).join(" or ")}.`;
  const [, relation, limit] = message.match(/^Input should be ([a-z ]+) (-?\d+(?:\.\d+)?)/) ?? [];
  if (LIMITS[relation]) return `${label} must be ${LIMITS[relation]} ${limit}.`;
  const [, longest] = message.match(/^String should have at most (\d+)/) ?? [];
  if (longest) return `${label} is too long. It may have ${longest} characters.`;
  const opening = Object.keys(FIELD_FAULTS).find((each) => message.startsWith(each));
  return opening ? `${label} ${FIELD_FAULTS[opening]}.` : `${label}: ${message}`;
}

/** Why a face was not accepted, and what helps when it keeps happening to an enrolled person. */
export const REASONS = {
  no_face: { title: "No face seen", remedy: "Check that the camera points at head height." },
  poor_photo: {
    title: "Poor picture",
    remedy: "Add light at the door, and ask them to pause and face the camera.",
  },
  no_one_close: {
    title: "Not recognised",
    remedy: "Add photos of them as they look now, in light like the door's.",
  },
  several_close: {
    title: "Two people fit",
    remedy: "They may be enrolled twice. Look under Likely duplicates.",
  },
  spoof: {
    title: "Looked like a print or screen",
    remedy: "If it really was them, check the door's camera for glare.",
  },
  unsure: {
    title: "Could not tell if live",
    remedy: "Ask them to pause an arm's length from the camera. It must see colour, in even light.",
  },
  unchecked: {
    title: "Could not be checked",
    remedy: "The door needs a live face, and the active model cannot judge one. Look under Models.",
  },
  not_allowed: {
    title: "Not allowed by the door",
    remedy: "They were recognised. Check their groups, and the door's days and hours.",
  },
  disabled: {
    title: "Disabled",
    remedy: "They were recognised. Enable them if they should get in.",
  },
  outside_dates: {
    title: "Outside their dates",
    remedy: "They were recognised. Check their first and last day.",
  },
};
