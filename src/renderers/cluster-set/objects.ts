// Makes the objects of all rows of a set.

import { sameJson, stringAt } from "../../lib/json.ts";
import { kindOf } from "../../lib/kube/object.ts";
import { FLEET_TYPE } from "../../manifest/fleet-config.ts";
import { joinReadings } from "../../manifest/follower.ts";
import { type Document, type FileContents, failedContents } from "../../model/document.ts";
import { finding } from "../../model/finding.ts";
import type { Traits } from "../../model/traits.ts";
import { type Filling, fillForm, valueIn } from "./fill.ts";
import { withRotatedTemplates } from "./rotation.ts";
import { NAMESPACE_VARIABLE, nameCellOf, type Row, type Value } from "./rows.ts";
import { SET } from "./rules.ts";
import type { Form } from "./slots.ts";
import type { TemplatePart } from "./template.ts";

export interface ReadSet {
  set: Document;
  parts: readonly { part: TemplatePart; forms: readonly Form[] }[];
  variables: ReadonlyMap<string, Value>;
  rows: readonly Row[];
  traits: Traits;
}

export function objectsOfSet(read: ReadSet): FileContents {
  const isRepeat = createRepeatCheck(read.traits);
  const ofRows = read.rows.map((row) => {
    const contents = objectsOfRow(read, row);
    const own = contents.documents.filter((document) => !isRepeat(document));
    // A row that has nothing of its own is a mistake, which then shows as duplicates.
    return own.length > 0 ? { ...contents, documents: own } : contents;
  });
  return joinReadings(ofRows);
}

function objectsOfRow({ set, parts, variables, rows, traits }: ReadSet, row: Row): FileContents {
  const group = `${set.value.kind} ${stringAt(set.value, "metadata", "name")}`;
  const label = { noun: "row", name: nameCellOf(row).text, group, size: rows.length };
  const filling: Filling = { row, label, variables, findings: [], unset: new Set() };
  const filled = parts.map(({ part, forms }) => ({ part, documents: forms.map((form) => fillForm(form, filling)) }));
  if (filling.findings.length > 0) return failedContents(filling.findings);

  const contents = joinReadings(filled.map(({ part, documents }) => part.interpret(documents)));
  const problem = whyUnusable(contents, set);
  if (problem) return failedContents([finding(SET.invalid, problem)]);
  const rotates = (set.value.spec as { rotateTemplates?: boolean }).rotateTemplates ?? true;
  const documents = rotates ? withRotatedTemplates(contents.documents, traits) : contents.documents;
  const place = {
    file: set.file,
    namespace: valueIn(filling, NAMESPACE_VARIABLE)?.text || undefined,
    ...(set.origin && { origin: set.origin }),
  };
  return { ...contents, documents: documents.map((document) => ({ ...document, ...place })) };
}

function whyUnusable({ documents, findings }: FileContents, set: Document) {
  const own = documents.find(({ value }) => value.apiVersion === FLEET_TYPE.apiVersion);
  if (own)
    return {
      at: own.locate(["kind"]),
      message: `a template cannot hold a ${own.value.kind}`,
      fix: "Move it out of the template.",
    };
  if (documents.length > 0 || findings.length > 0) return undefined;
  return {
    at: set.locate(["spec", "template"]),
    message: "the template holds no object",
    fix: "Name the file or the folder that has the cluster's manifests.",
  };
}

/** Rows may share an object, such as a Namespace, if it is the same in each. They never share a cluster. */
function createRepeatCheck(traits: Traits): (document: Document) => boolean {
  const seen = new Map<string, Document>();
  return (document) => {
    const { value, namespace, row } = document;
    const kind = kindOf(value);
    const ownNamespace = stringAt(value, "metadata", "namespace") ?? namespace;
    const key = [kind, ownNamespace, stringAt(value, "metadata", "name")].join("/");
    const first = seen.get(key);
    if (!first) seen.set(key, document);
    return first !== undefined && first.row !== row && !traits.of(kind).isCluster && sameJson(first.value, value);
  };
}
