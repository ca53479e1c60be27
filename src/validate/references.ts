// Finds references whose kind or group is a slip. Such a reference leads nowhere, and the rules that follow it see nothing.

import { groupBy, lazy } from "../lib/collections.ts";
import { formatPath, type Json, type JsonObject, type Path, stringAt } from "../lib/json.ts";
import { apiVersionOf, CRD, groupKind, groupOf } from "../lib/kube/object.ts";
import { isMisspeltName } from "../lib/spelling.ts";
import { quote } from "../lib/text.ts";
import type { Manifest, Manifests } from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import type { Catalog } from "./catalog.ts";
import { SHAPE } from "./rules.ts";
import { type Slip, type Spelling, type WrittenType, writtenType } from "./slips.ts";

export interface Reference {
  holder: Manifest;
  path: Path;
  /** If the reference names no group, this has the group of the object that holds it. */
  type: WrittenType;
  groupField: "apiVersion" | "apiGroup" | undefined;
  name: string | undefined;
}

/** Matches the fields that hold a reference, or a list of them. Elsewhere, `kind` may be free text or a pattern. */
const REFERENCE_FIELD = /Refs?$|^(?:ref|subjects|selector|remediationTemplate|dataSource|paramKind|describedObject)$/;

function referencesOf(holder: Manifest): Reference[] {
  const found: Reference[] = [];
  const path: (string | number)[] = [];

  function search(value: JsonObject | Json[], field: string): void {
    const isList = Array.isArray(value);
    if (!isList && typeof value.kind === "string" && REFERENCE_FIELD.test(field)) {
      found.push(readReference(holder, value, value.kind, [...path]));
    }
    for (const key of isList ? value.keys() : Object.keys(value)) {
      const child = (value as JsonObject)[key];
      if (typeof child !== "object" || child === null) continue;
      path.push(key);
      search(child, typeof key === "number" ? field : key);
      path.pop();
    }
  }

  search(holder.object, "");
  return found;
}

function readReference(holder: Manifest, fields: JsonObject, kind: string, path: Path): Reference {
  const name = stringAt(fields, "name");
  const apiVersion = stringAt(fields, "apiVersion");
  if (apiVersion) return { holder, path, name, groupField: "apiVersion", type: writtenType({ apiVersion, kind }) };
  const apiGroup = stringAt(fields, "apiGroup");
  const type = { group: apiGroup || groupOf(holder.object.apiVersion), version: undefined, kind };
  return { holder, path, name, groupField: apiGroup ? "apiGroup" : undefined, type };
}

/**
 * The references of an object that may be slips, depending on what else its target has.
 * Only objects of the groups that we know are searched, as other tools may read their references more freely.
 */
export function doubtfulReferences(manifest: Manifest, spelling: Spelling): Reference[] {
  if (manifest.kind === CRD || !spelling.knowsGroup(groupOf(manifest.object.apiVersion))) return [];
  return referencesOf(manifest).filter(
    (reference) => !spelling.knowsKind(reference.type.group, reference.type.kind) || slipInType(reference, spelling),
  );
}

export function referenceFindings(
  doubtful: readonly Reference[],
  { all }: Manifests,
  catalog: Catalog,
  spelling: Spelling,
): Finding[] {
  if (doubtful.length === 0) return [];
  const kindsInGit = new Set(all.map(({ kind }) => kind));
  const byName = lazy(() => groupBy(all, ({ object }) => object.metadata.name));

  /** A kind that we do not know is a slip too, if git has an object of that name with almost that kind. */
  function slipForNamesake({ type, name }: Reference): Slip | undefined {
    const key = groupKind(type.group, type.kind);
    if (name === undefined || spelling.knowsKind(type.group, type.kind) || kindsInGit.has(key)) return undefined;
    const namesakes = byName().get(name) ?? [];
    const meant = namesakes.find(
      ({ object }) => groupOf(object.apiVersion) === type.group && isMisspeltName(type.kind, object.kind),
    );
    return meant && { field: "kind", meant: { ...type, kind: meant.object.kind } };
  }

  const findings: Finding[] = [];
  for (const reference of doubtful) {
    const slip = slipInType(reference, spelling) ?? slipForNamesake(reference);
    if (slip && !isDefinedByCrd(reference.type, catalog)) findings.push(report(reference, slip));
  }
  return findings;
}

function slipInType({ type, groupField }: Reference, spelling: Spelling): Slip | undefined {
  if (groupField) return spelling.slipIn(type);
  const kind = spelling.slipInBareKind(type.kind, type.group);
  return kind === undefined ? undefined : { field: "kind", meant: { ...type, kind } };
}

function isDefinedByCrd({ group, version, kind }: WrittenType, catalog: Catalog): boolean {
  const lookup = catalog({ apiVersion: apiVersionOf(group, version ?? ""), kind });
  if (lookup.found === "schema") return true;
  return version === undefined && lookup.sibling?.origin === "crd";
}

function report({ holder: { document }, path, type, groupField }: Reference, { field, meant }: Slip): Finding {
  if (field === "kind" || !groupField) {
    const where = [...path, "kind"];
    const message = `${formatPath(where)} is ${quote(type.kind)}, and there is no such kind`;
    const fix = `Did you mean ${quote(meant.kind)}?`;
    return finding(SHAPE.misspeltReference, { at: document.locate(where), message, fix });
  }
  const where = [...path, groupField];
  const written = stringAt(document.value, ...where) ?? type.group;
  const right = meant.version === undefined ? meant.group : apiVersionOf(meant.group, meant.version);
  const message = `${formatPath(where)} is ${quote(written)}, which has no kind ${type.kind}`;
  return finding(SHAPE.misspeltReference, {
    at: document.locate(where),
    message,
    fix: `Did you mean ${quote(right)}?`,
  });
}
