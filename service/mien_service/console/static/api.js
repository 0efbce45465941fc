// Calls to the service. Addresses are relative, so that a proxy may serve it under any path.

import { h } from "./dom.js";
import { session } from "./session.js";

/** A refusal, with the fields of the service's reply. words.js puts it in plain words. */
export class Problem extends Error {
  constructor(problem) {
    super(problem.detail);
    Object.assign(this, problem);
  }
}

/**
 * @typedef {object} Options
 * @property {object} [query]
 * @property {object} [form] Sent as multipart.
 * @property {object} [json]
 * @property {string} [accept]
 * @property {AbortSignal} [signal]
 */

/**
 * The reply: parsed JSON, or else a blob.
 * @param {Options} options
 */
export async function call(method, path, options = {}) {
  const { query = {}, form, json, accept, signal } = options;
  const headers = { "X-API-Key": session.secret, Accept: accept ?? "application/json" };
  if (json) headers["Content-Type"] = "application/json";
  const search = new URLSearchParams(given(query)).toString();
  const body = form ? formData(form) : JSON.stringify(json);
  const response = await fetch(search ? `${path}?${search}` : path, {
    method,
    headers,
    body,
    signal,
  }).catch(() => {
    signal?.throwIfAborted();
    throw new Problem({ code: "unreachable" });
  });
  const isJson = response.status !== 204 && response.headers.get("Content-Type")?.includes("json");
  const reply = await (isJson ? response.json() : response.blob());
  if (response.ok) return reply;
  if (response.status === 401 && session.key)
    session.end("Your key has been revoked. Sign in with another.");
  // Only a proxy answers in anything but JSON.
  throw new Problem(
    isJson ? reply : { code: response.status === 413 ? "too_large" : "unreachable" },
  );
}

/** The same, within the chosen collection. */
export const inCollection = (method, path, options = {}) =>
  call(method, path, { ...options, query: { ...options.query, collection: session.collection } });

/** Save a reply as a file. A plain link could not carry the key. */
export async function download(name, path, query) {
  const href = URL.createObjectURL(await call("GET", path, { query }));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export const photoFields = ({ file, nose }) => ({
  image: file,
  nose_x: nose?.[0],
  nose_y: nose?.[1],
});

const given = (fields) =>
  Object.entries(fields).filter(([, value]) => value != null && value !== "");

function formData(fields) {
  const data = new FormData();
  for (const [name, value] of given(fields)) {
    for (const part of [value].flat()) data.append(name, part);
  }
  return data;
}
