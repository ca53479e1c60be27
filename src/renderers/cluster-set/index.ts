// The ClusterSet: one template, filled in for each row of a table.

import { posix } from "node:path";
import { digest } from "../../lib/digest.ts";
import { canonicalJson, stringAt, valueAt } from "../../lib/json.ts";
import { didYouMean, quote } from "../../lib/text.ts";
import { contentIdsOf, createContentCache } from "../../manifest/content-cache.ts";
import type { ExpandContext, Expander, Expansion } from "../../manifest/expander.ts";
import { readText } from "../../manifest/files.ts";
import { joinReadings } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { normalPattern } from "../../manifest/selection.ts";
import { type Document, type FileContents, failedContents } from "../../model/document.ts";
import { type Finding, finding, isError, type Location } from "../../model/finding.ts";
import { isKustomization } from "../kustomize/inputs.ts";
import type { Toolkit } from "../kustomize/toolkit.ts";
import { objectsOfSet } from "./objects.ts";
import {
  inlineRows,
  NAME_VARIABLE,
  NAMESPACE_VARIABLE,
  nameFindings,
  type Rows,
  type Value,
  valuesAt,
} from "./rows.ts";
import { SET } from "./rules.ts";
import { formOf, type Slot } from "./slots.ts";
import { tableRows } from "./table.ts";
import { readTemplate, type Template } from "./template.ts";

const MOST_OBJECTS = 200_000;

export function createClusterSets(toolkit: Toolkit): Expander {
  const cache = createContentCache<FileContents>(({ isProvisional }) => !isProvisional);

  async function expand(set: Document, context: ExpandContext): Promise<Expansion> {
    const { repository } = context;
    const path = stringAt(set.value, "spec", "template") || undefined;
    const table = tablePathOf(set);
    const selected = path === undefined ? [] : repository.select(isKustomization(path) ? posix.dirname(path) : path);
    const files = selected.filter((file) => file !== set.file && file !== table);
    const tables = table !== undefined && repository.snapshot.has(table) ? [table] : [];
    const consumed = [...files, ...tables];
    const mistakes = setFindings(set, context);
    if (mistakes.length > 0 || path === undefined)
      return { documents: [], findings: mistakes, partial: true, consumed, inputs: consumed };

    const template = await readTemplate(
      { path, files, at: () => set.locate(["spec", "template"]) },
      toolkit,
      repository,
    );
    const inputs = [...consumed, ...template.inputs];
    // Findings point into the set's own file, whose lines can move while the set stays the same.
    const ids = contentIdsOf([...inputs, set.locate([]).file], repository.snapshot);
    const key = `${set.file} ${canonicalJson([set.value.metadata ?? null, set.origin ?? null])}`;
    const contents = await cache(key, digest([set.value, ids]), async () => {
      const filled = template.findings.some(isError) ? failedContents([]) : await fillAll(set, template, context);
      return joinReadings([template, filled]);
    });
    return { ...contents, consumed, inputs };
  }

  return { kind: "ClusterSet", schema: "cluster-set.json", rules: Object.values(SET), expand };
}

function tablePathOf({ value }: Document): string | undefined {
  const written = stringAt(value, "spec", "table");
  return written ? normalPattern(written) : undefined;
}

function setFindings(set: Document, { shape }: ExpandContext): Finding[] {
  const invalid = (at: Location, message: string, fix: string) => [finding(SET.invalid, { at, message, fix })];
  if (set.encryption) {
    return invalid(
      set.locate(["kind"]),
      "a ClusterSet cannot hold secret values",
      "Put them in an encrypted Secret, in the template or beside the set.",
    );
  }
  if (set.unknownVariables) {
    return invalid(
      set.locate(["kind"]),
      `the set needs ${set.unknownVariables.join(", ")}, whose value is not in git`,
      "Write the value in the set.",
    );
  }
  // They get our mandatory rule, so that `spec.rules` cannot lower their severity.
  const misshapen = shape(set).map(
    (found): Finding => ({ ...found, rule: SET.invalid.id, severity: "error", hidesObjects: true }),
  );
  if (misshapen.length > 0) return misshapen;
  const given = ["table", "rows"].filter((field) => valueAt(set.value, "spec", field) !== undefined);
  if (given.length === 1) return [];
  return invalid(
    set.locate(["spec", "rows"], "key"),
    "a ClusterSet needs either table or rows",
    "Keep one of the two. For no clusters, write rows: [].",
  );
}

async function fillAll(
  set: Document,
  template: Template,
  { repository, traits }: ExpandContext,
): Promise<FileContents> {
  const parts = template.parts.map((part) => ({
    part,
    forms: part.documents.map((document) => formOf(document, part)),
  }));
  const forms = parts.flatMap((each) => each.forms);
  const slots = forms.flatMap((form) => form.slots);
  const used = [...new Set([...slots.flatMap((slot) => slot.variables), NAME_VARIABLE, NAMESPACE_VARIABLE])];
  const { rows, columns, findings: ofTable } = await rowsOf(set, used, repository);
  const variables = variablesOf(set);
  const written = new Map(
    [...variables.keys()].map((name) => [name, () => set.locate(["spec", "variables", name], "key")]),
  );
  const findings = [
    ...slots.flatMap(syntaxFindings),
    ...ofTable,
    ...nameFindings(rows),
    ...unusedFindings("column", columns, used),
    ...unusedFindings("variable", written, used),
  ];
  if (rows.length * forms.length > MOST_OBJECTS) {
    const message = `the set would make over ${MOST_OBJECTS} objects`;
    findings.push(
      finding(SET.invalid, { at: set.locate(["spec", "template"]), message, fix: "Split it into several sets." }),
    );
  }
  if (findings.some(isError)) return failedContents(findings);
  return joinReadings([{ findings }, objectsOfSet({ set, parts, variables, rows, traits })]);
}

async function rowsOf(set: Document, used: readonly string[], { snapshot, paths }: RepositoryView): Promise<Rows> {
  const path = tablePathOf(set);
  if (path === undefined) return inlineRows(set);
  const entry = snapshot.get(path);
  const file = entry
    ? await readText(path, entry)
    : finding(SET.table, {
        at: set.locate(["spec", "table"]),
        message: `the table ${quote(path)} does not exist`,
        fix: didYouMean(path, paths) ?? "Name a CSV file, from the repository's root.",
      });
  return "rule" in file ? { rows: [], columns: new Map(), findings: [file] } : tableRows(file, used);
}

function variablesOf(set: Document): Map<string, Value> {
  const variables = valuesAt(set, ["spec", "variables"]);
  // A key with nothing behind it sets nothing. "" does.
  for (const name of variables.keys()) {
    if (valueAt(set.value, "spec", "variables", name) === null) variables.delete(name);
  }
  const namespace = stringAt(set.value, "metadata", "namespace") ?? set.origin?.namespace;
  if (namespace && !variables.has(NAMESPACE_VARIABLE)) {
    variables.set(NAMESPACE_VARIABLE, { text: namespace, at: () => set.locate(["metadata", "namespace"]) });
  }
  return variables;
}

function syntaxFindings({ placeholders, document, path }: Slot): Finding[] {
  const mistake = placeholders.find((placeholder) => placeholder.mistake)?.mistake;
  if (!mistake) return [];
  const fix = "Correct it. For a literal ${, write $${.";
  return [
    finding(SET.invalid, { at: document.locate(path), message: `variables cannot be filled in here: ${mistake}`, fix }),
  ];
}

function unusedFindings(noun: string, given: ReadonlyMap<string, () => Location>, used: readonly string[]): Finding[] {
  const missing = used.filter((name) => !given.has(name));
  return [...given]
    .filter(([name]) => !used.includes(name))
    .map(([name, at]) =>
      finding(SET.unused, {
        at: at(),
        message: `the template does not use the ${noun} ${quote(name)}`,
        fix: didYouMean(name, missing),
      }),
    );
}
