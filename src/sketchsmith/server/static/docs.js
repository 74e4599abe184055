// The API reference, laid out from the server's own OpenAPI description.

import { getJson } from "./api.js";
import { byId, element } from "./dom.js";
import { reporting } from "./notice.js";

const EXAMPLE_FILES = { "image/*": "sketch.png", "application/json": "ring.json" };

const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
const row = (term, ...details) => [element("dt", {}, term), element("dd", {}, ...details)];

function allowed(schema) {
  const { type, enum: choices, minimum, maximum } = { ...schema.anyOf?.[0], ...schema };
  const range = minimum === undefined ? "" : ` from ${minimum} to ${maximum}`;
  const fallback =
    [null, undefined, ""].includes(schema.default) || type === "array" ? "" : `; default ${schema.default}`;
  return `(${choices?.join(", ") ?? type + range}${fallback})`;
}

const fieldsOf = ({ content }, schemas) =>
  schemas[content["application/json"]?.schema.$ref?.split("/").pop()]?.properties;

function answer(response, schemas) {
  const fields = fieldsOf(response, schemas);
  if (!fields) return withCode(response.description);
  return withCode(
    `JSON with ${Object.keys(fields)
      .map((name) => `\`${name}\``)
      .join(", ")}.`,
  );
}

function example(method, path, { parameters = [], requestBody, responses }, schemas) {
  const needed = parameters.filter(({ required }) => required).map(({ name }) => [name, name.toUpperCase()]);
  const address = new URL(`.${path}`, location.href);
  address.search = new URLSearchParams(needed);
  const upload = path.endsWith("orders")
    ? "order.json"
    : EXAMPLE_FILES[Object.keys(requestBody?.content ?? {})[0]];
  const sending = upload ? ` --data-binary @${upload}` : method === "post" ? " -X POST" : "";
  const [kind] = Object.keys(responses[200].content);
  const isDesign = "design" in (fieldsOf(responses[200], schemas) ?? {});
  // The first design is saved under the name that the other examples send.
  const name = isDesign ? (upload ? "next.json" : "ring.json") : `result.${kind.split("/")[1]}`;
  const saving = kind.endsWith("json") && !isDesign ? "" : ` -o ${name}`;
  return `curl${sending} "${address}"${saving}`;
}

function section(method, path, operation, schemas) {
  const { description, parameters = [], requestBody, responses } = operation;
  const rows = [
    requestBody ? row("Body", ...withCode(requestBody.description)) : [],
    ...parameters.map(({ name, description = "", schema }) =>
      row(element("code", {}, name), ...withCode(description), ` ${allowed(schema)}`),
    ),
    row("Answer", ...answer(responses[200], schemas)),
  ];
  return element(
    "section",
    {},
    element("h3", {}, `${method.toUpperCase()} ${path}`),
    element("p", {}, ...withCode(description)),
    element("dl", {}, ...rows.flat()),
    element("pre", {}, example(method, path, operation, schemas)),
  );
}

reporting(async () => {
  const { info, paths, components } = await getJson("openapi.json");
  const conventions =
    "Settings go in the query. A refusal has a 4xx status, and JSON with the reason in `detail`.";
  byId("reference").append(
    element("h2", {}, "HTTP API"),
    element("p", {}, ...withCode(`${info.summary} ${conventions}`)),
    ...Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) =>
        section(method, path, operation, components.schemas),
      ),
    ),
  );
})();
