// The API reference: Swagger UI, over this service's own OpenAPI document.

const IRREVERSIBLE = /\/(merge|retire)$/;

function askBeforeErasing(request) {
  const { pathname, search } = new URL(request.url, location.href);
  if (request.method !== "DELETE" && !IRREVERSIBLE.test(pathname)) return request;
  const target = `${request.method} ${decodeURIComponent(pathname + search)}`;
  if (confirm(`${target}\n\nThis cannot be undone. Send it?`)) return request;
  throw new Error("Nothing was sent.");
}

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
  requestInterceptor: askBeforeErasing,
});
