// The API reference, drawn from the service's own OpenAPI document.

import { call, session } from "./api.js";
import { fill, h } from "./dom.js";
import { Schemas } from "./schemas.js";
import { tryOut } from "./try-out.js";
import { badge, brand, field, heading, muted } from "./widgets.js";

const TONES = { get: "good", delete: "bad", patch: "warn", put: "warn" };

const api = await call("GET", "openapi.json");
const schemas = new Schemas(api);
const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path })));
const groupOf = (operation) => operation.tags?.[0] ?? "Other";
const groups = [...new Set(operations.map(groupOf))];

/** Text in which `backticks` mark code. */
const prose = (text = "") =>
  text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

const table = (fields) => fields.length > 0 && h("dl", { class: "fields" },
  fields.map(({ name, type, required, description }) => [
    h("dt", {}, h("code", {}, name), required && badge("required")),
    h("dd", {}, h("span", { class: "muted" }, type), " ", prose(description)),
  ]));

function reply([status, { description, content = {} }]) {
  const schema = content["application/json"]?.schema;
  return [
    h("h3", {}, `${status} `, prose(description)),
    schema && status < "400" && [
      table(schemas.fields(schema)),
      h("pre", { tabindex: 0 }, JSON.stringify(schemas.example(schema), null, 2)),
    ],
  ];
}

function entry(operation) {
  const inputs = schemas.inputs(operation);
  return h("details", { class: "operation" },
    h("summary", {},
      badge(operation.method.toUpperCase(), TONES[operation.method]),
      h("code", {}, operation.path),
      h("span", { class: "muted" }, operation.summary)),
    h("div", { class: "stack" },
      h("p", {}, prose(operation.description)),
      table(inputs),
      tryOut(operation, inputs),
      Object.entries(operation.responses).map(reply)));
}

const onchange = ({ target }) => { session.key = target.value.trim(); };
fill(document.body,
  h("aside", { class: "side" },
    brand(),
    h("nav", { class: "contents", "aria-label": "Contents" },
      groups.map((group) => h("a", { href: `#${group}` }, group))),
    h("div", { class: "account" },
      field("API key", { type: "password", value: session.key, onchange }),
      h("a", { href: "./" }, "Console"),
      h("a", { href: "openapi.json" }, "OpenAPI"))),
  h("main", {},
    heading("API reference", `Version ${api.info.version}`),
    muted(api.info.summary),
    groups.map((group) => h("section", { class: "card group", id: group },
      h("h2", {}, group),
      operations.filter((operation) => groupOf(operation) === group).map(entry)))));
