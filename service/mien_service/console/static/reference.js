// The API reference: Swagger UI, over this service's own OpenAPI document.

const IRREVERSIBLE = /\/(merge|retire)$/;

const askingFirst = (execute, system) => (operation) => {
  const { path, method } = operation;
  if (method !== "delete" && !IRREVERSIBLE.test(path)) return execute(operation);
  const given = system.specSelectors.parameterValues([path, method]).toJS();
  const target = path.replace(/{(\w+)}/g, (_, name) => given[`path.${name}`]);
  const question = `${method.toUpperCase()} ${target}\n\nThis cannot be undone. Send it?`;
  if (confirm(question)) return execute(operation);
  // Swagger UI shows a request as running until it has a response.
  system.specActions.setRequest(path, method, { url: target, method, headers: {} });
  system.specActions.setMutatedRequest(path, method, { url: target, method, headers: {} });
  system.specActions.setResponse(path, method, { error: true, err: new Error("Nothing was sent.") });

};

document.documentElement.classList.toggle(
  "dark-mode",
  matchMedia("(prefers-color-scheme: dark)").matches,
);

SwaggerUIBundle({
  dom_id: "#reference",
  url: "openapi.json",
  validatorUrl: null, // The default is a service on the internet.
  deepLinking: true,
  tryItOutEnabled: true,
  defaultModelExpandDepth: 3,
  plugins: [{ statePlugins: { spec: { wrapActions: { execute: askingFirst } } } }],
});
