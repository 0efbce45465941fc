// Reading the JSON Schemas of an OpenAPI document.

const PLACEHOLDERS = { string: "…", number: 0, integer: 0, boolean: false };

export class Schemas {
  constructor(api) {
    this.named = api.components?.schemas ?? {};
  }

  /** An operation's parameters and body fields. `place` is path, query, header or body. */
  inputs({ parameters = [], requestBody }) {
    const body = Object.values(requestBody?.content ?? {})[0]?.schema;
    return [
      ...parameters.map((one) => ({ ...this.#field(one.name, one.schema), ...one, place: one.in })),
      ...this.fields(body).map((field) => ({ ...field, place: "body" })),
    ].sort((a, b) => Boolean(b.required) - Boolean(a.required));
  }

  fields(schema) {
    const { properties = {}, required = [] } = this.#resolve(schema);
    return Object.entries(properties).map(([name, property]) =>
      ({ ...this.#field(name, property), required: required.includes(name) }));
  }

  example(given) {
    const schema = this.#resolve(given);
    if (schema.examples) return schema.examples[0];
    if (schema.enum) return schema.enum[0];
    if (schema.prefixItems) return schema.prefixItems.map((item) => this.example(item));
    if (schema.items) return [this.example(schema.items)];
    return PLACEHOLDERS[schema.type] ?? Object.fromEntries(
      Object.entries(schema.properties ?? {}).map(([name, part]) => [name, this.example(part)]));
  }

  #field(name, given) {
    const schema = this.#resolve(given);
    const preset = schema.default == null ? "" : ` = ${schema.default}`;
    return { name, type: this.#type(schema) + preset, description: schema.description };
  }

  #type(given) {
    const schema = this.#resolve(given);
    if (schema.enum) return schema.enum.join(" | ");
    if (schema.items) return `list of ${this.#type(schema.items)}`;
    return schema.format === "binary" ? "file" : schema.format ?? schema.type ?? "any";
  }

  /** Follow references, and take the first choice of an optional value. */
  #resolve({ $ref, anyOf, ...own } = {}) {
    const target = $ref ? this.named[$ref.split("/").at(-1)] : anyOf?.[0];
    return target ? { ...this.#resolve(target), ...own } : own;
  }
}
