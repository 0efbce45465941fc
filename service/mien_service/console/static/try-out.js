// A form that sends one operation of the API reference and shows the reply.

import { send } from "./api.js";
import { fill, h } from "./dom.js";
import { badge, blobImage, errorBox, field, form, muted } from "./widgets.js";

export function tryOut({ method, path, requestBody }, inputs) {
  const [errors, guard] = errorBox();
  const result = h("div", { class: "stack", role: "status" });
  const fields = inputs.filter(({ place }) => place !== "header");

  const submit = guard(async () => {
    const values = { path: {}, query: {}, body: {} };
    for (const { name, place } of fields) {
      const input = element.elements[name];
      if (input.value) values[place][name] = input.files ? [...input.files] : input.value;
    }
    const address = path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(values.path[name]));
    const response = await send(method.toUpperCase(), `.${address}`, {
      query: values.query,
      form: requestBody && values.body,
    });
    fill(result, h("p", {}, badge(response.status, response.ok ? "good" : "bad")), await shown(response));
  });

  const control = ({ name, type, required }) => field(name, {
    name,
    required,
    type: type.endsWith("file") ? "file" : "text",
    multiple: type === "list of file",
  });
  const element = form(submit, { class: "try", autocomplete: "off" },
    fields.map(control), h("button", { class: "primary" }, "Send"));
  return [element, errors, result];
}

async function shown(response) {
  const type = response.headers.get("Content-Type") ?? "";
  const body = await response.blob();
  if (type.startsWith("image/")) return blobImage(body, "The reply");
  if (!body.size || !/json|text/.test(type)) return muted(`${body.size} bytes`);
  const text = await body.text();
  return h("pre", { tabindex: 0 }, type.includes("json") ? JSON.stringify(JSON.parse(text), null, 2) : text);
}
