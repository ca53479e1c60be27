// Compares one of our schemas with the schema of a real CRD.

import { resourceSchema } from "../../src/validate/openapi.ts";

/** By path, each field's type, choices, and whether it has to be written. */
function fieldsOf(schema, path, isRequired = false) {
  const children = [
    ...Object.entries(schema.properties ?? {}).map(([key, child]) => [
      child,
      `${path}.${key}`,
      Boolean(schema.required?.includes(key)) && child.default === undefined,
    ]),
    ...(schema.items ? [[schema.items, `${path}[]`]] : []),
    ...(typeof schema.additionalProperties === "object" ? [[schema.additionalProperties, `${path}.*`]] : []),
  ];
  const field = {
    type: String(schema.type),
    isRequired,
    choices: schema.enum,
    isClosed: schema.additionalProperties === false,
  };
  return [[path, field], ...children.flatMap((child) => fieldsOf(...child))];
}

function differencesOfField(path, ours, theirs) {
  if (!ours) return [`we lack ${path}`];
  const differences = [];
  if (ours.type !== theirs.type) differences.push(`${path} is ${theirs.type}, not ${ours.type}`);
  if (ours.isClosed !== theirs.isClosed) differences.push(`${path} is ${theirs.isClosed ? "closed" : "open"}`);
  if (ours.isRequired !== theirs.isRequired)
    differences.push(`${path} is ${theirs.isRequired ? "required" : "optional"}`);
  const lacking = (a, b) => (a.choices ?? []).filter((choice) => !b.choices?.includes(choice));
  differences.push(...lacking(theirs, ours).map((choice) => `we lack ${path}=${choice}`));
  differences.push(...lacking(ours, theirs).map((choice) => `we add ${path}=${choice}`));
  return differences;
}

/** One line for each difference, outside `metadata` and `status`. A field that we add is named without its children. */
export function schemaDifferences(kind, crdVersion) {
  const [ours, theirs] = [kind.compiled().schema, resourceSchema(crdVersion.schema.openAPIV3Schema)].map(
    (schema) =>
      new Map(fieldsOf(schema, "").filter(([path]) => !/^\.(?:apiVersion|kind|metadata|status)\b/.test(path))),
  );
  const parentOf = (path) => path.replace(/(?:\[\]|\.[^.[]*)$/, "");
  const added = [...ours.keys()].filter((path) => !theirs.has(path) && theirs.has(parentOf(path)));
  return [
    ...[...theirs].flatMap(([path, field]) => differencesOfField(path, ours.get(path), field)),
    ...added.map((path) => `we add ${path}`),
  ];
}
