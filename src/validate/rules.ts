// Describes the rules that an object's type and shape can break.

import type { RuleInfo } from "../model/finding.ts";

export const SHAPE = {
  unknownKind: {
    id: "schema/unknown-kind",
    severity: "error",
    reason: "The kind or apiVersion is a near miss of a known one, or the known API group does not serve it.",
    fix: "Correct kind or apiVersion. If your cluster serves it, add its CRD or set this rule to warning.",
  },
  misspeltReference: {
    id: "schema/misspelt-reference",
    severity: "error",
    reason: "A reference with a misspelt kind or group leads nowhere, and the rules on what it means are skipped.",
    fix: "Correct the reference. If your cluster serves that kind, add its CRD or set this rule to warning.",
  },
  noSchema: {
    id: "schema/no-schema",
    severity: "warning",
    reason: "The kind's CRD may be on the cluster, but nothing here can check the object's fields.",
    fix: "To have it checked, run `fleetwright schemas pull`, or add the CRD to the repository.",
  },
  identity: {
    id: "schema/identity",
    severity: "error",
    reason: "An object without a fixed name cannot be applied, or found again.",
    fix: "Set metadata.name.",
    mandatory: true,
    hidesObjects: true,
  },
  duplicate: {
    id: "kubernetes/duplicate-object",
    severity: "error",
    reason: "Two definitions of one object would overwrite each other on every pass.",
    fix: "Remove or rename one. If they are meant for different clusters, declare targets in fleetwright.yaml.",
    mandatory: true,
  },
  unknownField: {
    id: "schema/unknown-field",
    severity: "error",
    reason: "The API server refuses a field that the schema lacks.",
    fix: "Remove the field, or check its indentation.",
  },
  droppedField: {
    id: "schema/dropped-field",
    severity: "warning",
    reason: "In some places the API server silently drops a field that it does not know.",
    fix: "Remove the field, or add it to the CRD.",
  },
  maybeNewer: {
    id: "schema/maybe-newer",
    severity: "warning",
    reason: "Our schema lacks this field or choice, but the cluster may run a newer release that has it.",
    fix: "Check the spelling. To check against the cluster's own schema, run `fleetwright schemas pull`.",
  },
  type: {
    id: "schema/type",
    severity: "error",
    reason: "The API server refuses a value of the wrong type.",
    fix: "Correct the value.",
  },
  required: {
    id: "schema/required",
    severity: "error",
    reason: "The API server refuses an object without its required fields.",
    fix: "Add the field.",
  },
  value: {
    id: "schema/value",
    severity: "error",
    reason: "The schema limits this value, by a list of choices, a pattern, a format or a range.",
    fix: "Correct the value.",
  },
  duplicateItem: {
    id: "schema/duplicate-item",
    severity: "error",
    reason: "Server-side apply refuses a list with two items of the same key.",
    fix: "Remove or rename one of the two.",
  },
  cel: {
    id: "schema/cel",
    refused: "always",
    severity: "error",
    reason: "A CEL rule of the CRD refuses the object, or the change to it.",
    fix: "Change the object so that the rule holds.",
  },
  invalidCrd: {
    id: "schema/invalid-crd",
    severity: "error",
    reason: "The API server accepts only a subset of JSON Schema in a CRD.",
    fix: "Correct the CRD's schema.",
  },
  testData: {
    id: "schema/test-data",
    severity: "warning",
    reason: "The files of a test hold its data and parts of objects, which do not belong on a cluster.",
    fix: "List the tests' folder under spec.exclude in fleetwright.yaml.",
  },
  exportedField: {
    id: "kubernetes/exported-field",
    severity: "warning",
    reason: "Fields copied from a live object make an apply fail, and a stale owner gets the object garbage-collected.",
    fix: "Remove the field. It is left out when applying.",
  },
} satisfies Record<string, RuleInfo>;
