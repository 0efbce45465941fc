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
  system.specActions.setResponse(path, method, {
    error: true,
    err: new Error("Nothing was sent."),
  });
};

/** Swagger UI would offer "Add string item" for a list of files, and then a picker for each. */
const pickingFiles =
  (Original, { React, Im }) =>
  (props) => {
    if (props.schema.getIn(["items", "format"]) !== "binary")
      return React.createElement(Original, props);
    const onChange = ({ target }) => props.onChange(Im.List([...target.files]));
    return React.createElement("input", {
      type: "file",
      multiple: true,
      disabled: props.disabled,
      onChange,
    });
  };

/** Swagger UI would call a 401 "Undocumented", since it does not read the document's "4XX". */
const knowingRanges =
  (Original, { React }) =>
  (props) => {
    const isRefusal = props.response.get("status") >= 400 && props.response.get("status") < 500;
    const response = isRefusal ? props.response.delete("notDocumented") : props.response;
    return React.createElement(Original, { ...props, response });
  };

document.documentElement.classList.toggle(
  "dark-mode",
  matchMedia("(prefers-color-scheme: dark)").matches,
);

globalThis.SwaggerUIBundle({
  dom_id: "#reference",
  url: "openapi.json",
  validatorUrl: null, // The default is a service on the internet.
  deepLinking: true,
  tryItOutEnabled: true,
  defaultModelExpandDepth: 3,
  plugins: [
    {
      statePlugins: { spec: { wrapActions: { execute: askingFirst } } },
      wrapComponents: { JsonSchema_array: pickingFiles, liveResponse: knowingRanges },
    },
  ],
});
