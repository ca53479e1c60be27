// Checks the values of a chart and its subcharts against their `values.schema.json`, offline.
// This needs ajv's compiler and RE2, which are slow to load, so it is imported only when a chart has a schema.

import { posix } from "node:path";
import { runInNewContext } from "node:vm";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { RE2JS } from "re2js";
import { isObject, type Json, type JsonObject, mapChildren, parseJson, stringAt } from "../../lib/json.ts";
import { quote } from "../../lib/text.ts";
import type { Document } from "../../model/document.ts";
import { type Finding, finding, startOf } from "../../model/finding.ts";
import { showableUrl } from "../../model/remote.ts";
import { ajvFindings } from "../../validate/ajv-findings.ts";
import {
  CHART_FILE,
  type Chart,
  findByHelmName,
  REQUIREMENTS_FILE,
  SCHEMA_FILE,
  textOf,
  VALUES_FILE,
} from "./chart-tree.ts";
import { CHART } from "./rules.ts";
import { type Failure, type HelmTools, mayMakeSecrets, type Release, runHelm } from "./run-helm.ts";
import { locateValue } from "./values.ts";

/** A schema can be written so that checking it never ends. */
const TIMEOUT_MS = 20_000;
const PROBE = "values: {{ .Template.BasePath }} {{ toJson .Values | b64enc }}\n";
/** Captures the name that helm gives the chart's templates, and the values. */
const PROBE_OUTPUT = /^values: (\S+) (\S+)$/gm;

/**
 * Aliases, conditions, globals and imports decide what values a subchart gets. helm works that out itself, on a copy
 * of the chart whose only templates print their values.
 */
export async function checkValues(release: Release, tools: HelmTools): Promise<Finding[] | Failure> {
  const request = { ...release.request, includeCrds: false };
  const output = await runHelm({ ...release, request, chart: withOnlyProbes(release.chart) }, tools);
  if (typeof output !== "string") return output;
  return [...output.matchAll(PROBE_OUTPUT)].flatMap(([, templates = "", encoded = ""]) => {
    const chart = findByHelmName(release.chart, templates)?.chart;
    // In `web/charts/cache/templates`, every second step names a subchart, and so a key of the values.
    const base = templates.split("/").filter((_, index) => index > 0 && index % 2 === 0);
    const value = parseJson(Buffer.from(encoded, "base64").toString()) ?? {};
    return chart?.files.has(SCHEMA_FILE) ? checkOne(release, chart, { base, value }) : [];
  });
}

function withOnlyProbes(chart: Chart): Chart {
  const kept = [...chart.files].filter(([path]) => [CHART_FILE, REQUIREMENTS_FILE, VALUES_FILE].includes(path));
  return {
    ...chart,
    archive: undefined,
    files: new Map([...kept, ["templates/values.yaml", Buffer.from(PROBE)]]),
    subcharts: new Map([...chart.subcharts.values()].map((each, index) => [String(index), withOnlyProbes(each)])),
  };
}

function checkOne(release: Release, chart: Chart, { base, value }: { base: string[]; value: Json }): Finding[] {
  const { request, values } = release;
  const schemaAt = chart.folder === undefined ? request.at() : startOf(posix.join(chart.folder, SCHEMA_FILE));
  const unchecked = (why: string) =>
    finding(CHART.unchecked, { at: schemaAt, message: `the values schema of the chart ${chart.name} ${why}` });
  const written = parseJson(textOf(chart.files.get(SCHEMA_FILE)));
  if (!isObject(written)) return [unchecked("is no JSON object, so the values are not checked")];

  const { schema, outside } = withoutOutsideReferences(written);
  const showsLines = !mayMakeSecrets(release.chart);
  const document: Document = {
    file: schemaAt.file,
    value: { apiVersion: "", kind: "the top level" },
    sensitive: true,
    locate(path, part) {
      const { excerpt, ...at } = locateValue(values, path, part) ?? request.at();
      return showsLines && excerpt ? { ...at, excerpt } : at;
    },
  };
  const check = () => ajvFindings(compile(schema, outside.length > 0), { document, value, base });
  try {
    const found: Finding[] = runInNewContext("check()", { check }, { timeout: TIMEOUT_MS });
    // `at` still has the rule and the severity that ajvFindings gave it, so ours are set again.
    const errors = found.map(({ message, fix, ...at }) => ({
      ...finding(CHART.values, { at, message: `in the values of the chart ${chart.name}, ${message}`, fix }),
      rule: CHART.values.id,
      severity: CHART.values.severity,
    }));
    const [reference] = outside;
    if (reference === undefined) return errors;
    return [...errors, unchecked(`refers to ${quote(showableUrl(reference))}, so that part is not checked`)];
  } catch {
    return [unchecked("cannot be evaluated, so the values are not checked")];
  }
}

/** What a `$ref` to another file or host stands for is unknown, so anything is accepted in its place. */
function withoutOutsideReferences(root: JsonObject): { schema: JsonObject; outside: string[] } {
  const ids = new Set([""]);
  const outside: string[] = [];
  function collectIds(node: Json): Json {
    ids.add(stringAt(node, "$id")?.replace(/#.*/, "") ?? "");
    return mapChildren(node, collectIds);
  }
  function strip(node: Json, key: string | number): Json | undefined {
    if (key !== "$ref" || typeof node !== "string") return mapChildren(node, strip);
    if (ids.has(node.replace(/#.*/, ""))) return node;
    outside.push(node);
    return undefined;
  }
  collectIds(root);
  // With `$async`, ajv would answer with a promise.
  const { $async: _async, ...schema } = mapChildren(root, strip) as JsonObject;
  return { schema, outside };
}

function compile(schema: JsonObject, isIncomplete: boolean) {
  // The class for 2019 reads the earlier drafts too.
  const Ajv = stringAt(schema, "$schema")?.includes("2020-12") ? Ajv2020 : Ajv2019;
  const ajv = new Ajv({
    allErrors: true,
    ownProperties: true,
    strict: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    messages: false,
    logger: false,
    code: { optimize: false, regExp: Object.assign((source: string) => goPattern(source), { code: "re2" }) },
  });
  // Draft 4 has `id` for `$id`, which ajv refuses.
  ajv.removeKeyword("id");
  // Under these, a schema that accepts too much makes right values fail.
  for (const keyword of isIncomplete ? ["oneOf", "not", "if", "unevaluatedProperties"] : []) ajv.removeKeyword(keyword);
  const compiled = ajv.compile(schema);
  const validate = Object.assign(
    (value: unknown): boolean => {
      const isValid = compiled(value);
      // An `if` error only repeats the errors of its `then`.
      validate.errors = (compiled.errors ?? []).filter(({ keyword }) => keyword !== "if");
      return isValid;
    },
    { errors: compiled.errors ?? [] },
  );
  return { schema, validate };
}

/** Helm reads a pattern as Go does. ajv caches each by the result of `toString`. */
function goPattern(source: string) {
  const pattern = RE2JS.compile(source);
  return { test: (text: string) => pattern.test(text), toString: () => source };
}
