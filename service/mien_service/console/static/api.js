// Calls to the service. Addresses are relative, so that a proxy may serve it under any path.

/** The key and the collection last as long as the browser tab. */
export const session = {
  get key() { return sessionStorage.getItem("mien.key") ?? ""; },
  set key(key) { sessionStorage.setItem("mien.key", key); },
  get collection() { return sessionStorage.getItem("mien.collection") ?? ""; },
  set collection(name) { sessionStorage.setItem("mien.collection", name); },
  scopes: [],
  may(scope) { return this.scopes.includes("admin") || this.scopes.includes(scope); },
  /** The photo last looked at, which follows the user from view to view: { file, nose }. */
  photo: null,
};

export class Problem extends Error {
  constructor(problem) {
    super(problem.detail);
    Object.assign(this, problem);
  }
}

/** The response, whatever its status. `form` is sent as multipart, `json` as JSON. */
export async function send(method, path, { query = {}, form, json, accept, signal } = {}) {
  const headers = { "X-API-Key": session.key, Accept: accept ?? "application/json" };
  if (json) headers["Content-Type"] = "application/json";
  const search = new URLSearchParams(entries(query)).toString();
  const body = form ? formData(form) : JSON.stringify(json);
  try {
    return await fetch(search ? `${path}?${search}` : path, { method, headers, body, signal });
  } catch (error) {
    signal?.throwIfAborted();
    throw new Problem({ code: "unreachable", detail: `No answer from Mien. (${error.message})` });
  }
}

/** The reply: parsed JSON, or else a blob. A refusal is thrown as a Problem. */
export async function call(method, path, options) {
  const response = await send(method, path, options);
  const isJson = response.status !== 204 && response.headers.get("Content-Type")?.includes("json");
  const reply = await (isJson ? response.json() : response.blob());
  if (response.ok) return reply;
  throw new Problem(isJson ? reply : { detail: `The server answered ${response.status}.` });
}

/** The same, within the chosen collection. */
export const inCollection = (method, path, options = {}) =>
  call(method, path, { ...options, query: { ...options.query, collection: session.collection } });

export const photoFields = ({ file, nose }) =>
  ({ image: file, nose_x: nose?.[0], nose_y: nose?.[1] });

const entries = (fields) =>
  Object.entries(fields).filter(([, value]) => value != null && value !== "");

function formData(fields) {
  const data = new FormData();
  for (const [name, value] of entries(fields)) {
    for (const part of [value].flat()) data.append(name, part);
  }
  return data;
}
