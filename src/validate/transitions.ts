// Runs a CRD's transition rules, which compare an object with its earlier version.

import type { Manifest } from "../model/document.ts";
import type { Finding } from "../model/finding.ts";
import type { Catalog } from "./catalog.ts";
import type { Checker } from "./check-document.ts";
import { withDefaults } from "./defaults.ts";

/** Runs the CEL rules that use `oldSelf` on a custom resource that has changed. */
export function checkTransition(
  now: Manifest,
  old: Manifest | undefined,
  catalog: Catalog,
  { crds }: Checker,
): Finding[] {
  if (!old || old === now) return [];
  const lookup = catalog(now.object);
  if (!crds || lookup.found !== "schema" || lookup.kind.origin !== "crd") return [];
  const areComparable = now.wellTyped && old.wellTyped && old.object.apiVersion === now.object.apiVersion;
  if (!areComparable) return [];
  const { schema } = lookup.kind.compiled();
  const value = withDefaults(schema, now.object);
  const before = withDefaults(schema, old.object);
  const findings = crds.celFindings(schema, { document: now.document, value, base: [], before });
  return findings.map((found) => ({ ...found, subjects: [now.id] }));
}
