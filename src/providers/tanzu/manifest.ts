// Recognizes a Tanzu manifest, and turns it into a document with a kind and a name.

import { type Json, type JsonObject, mapChildren, stringAt } from "../../lib/json.ts";
import { isMisspeltName } from "../../lib/spelling.ts";
import { quote } from "../../lib/text.ts";
import type { Document, Manifest, UntypedDocument } from "../../model/document.ts";
import { type Finding, finding, type RuleInfo } from "../../model/finding.ts";
import { SHAPE } from "../../validate/rules.ts";
import type { NodePool, TanzuCluster } from "./types.ts";

const GROUP = "tmc.fleetwright.dev";
const KIND = "TanzuKubernetesCluster";
const PACKAGES = "vmware.tanzu.manage.";
const PACKAGE = `${PACKAGES}v1alpha1.managementcluster.provisioner.tanzukubernetescluster`;

export const TANZU_CLUSTER = `${KIND}.${GROUP}`;

export const UNSUPPORTED: RuleInfo = {
  id: "tanzu/unsupported",
  severity: "warning",
  reason: "Of Tanzu's own types, only Mission Control's class-based cluster is understood.",
  fix: "Manage it another way, and list the file under spec.exclude.",
};

/** With only a warning, the cluster would be skipped, and would pass for removed. */
function slipInType(document: UntypedDocument, kind: string, packageName: string): Finding | undefined {
  function slip(field: string, written: string, meant: string): Finding {
    const message = `type.${field} ${quote(written)} is unsupported, and looks misspelt`;
    return finding(SHAPE.unknownKind, { at: document.locate(["type", field]), message, fix: `Write ${meant}.` });
  }
  if (!isMisspeltName(kind, KIND)) return undefined;
  if (kind !== KIND) return slip("kind", kind, KIND);
  return packageName !== PACKAGE && isMisspeltName(packageName, PACKAGE)
    ? slip("package", packageName, PACKAGE)
    : undefined;
}

/** The manifest is no Kubernetes object. It gets a type, and a name made of the three parts of its identity. */
export function recognize(document: UntypedDocument): (Document | Finding)[] | undefined {
  const [kind, name] = ["kind", "package"].map((field) => stringAt(document.value, "type", field));
  const slip = slipInType(document, kind ?? "", name ?? "");
  if (slip) return [slip];
  if (kind !== KIND && !name?.startsWith(PACKAGES)) return undefined;
  if (kind !== KIND || name !== PACKAGE) {
    const message = `${kind} of type.package ${name ?? "(not set)"} is unsupported, and is not applied`;
    return [
      finding(UNSUPPORTED, {
        at: document.locate(["type", "package"]),
        message,
        fix: kind === KIND ? `Write ${PACKAGE}.` : undefined,
      }),
    ];
  }
  const { status: _status, ...fields } = withoutNulls(document.value) as JsonObject;
  const identity = ["managementClusterName", "provisionerName", "name"].map(
    (part) => stringAt(fields, "fullName", part) || "unnamed",
  );
  const misplaced = ["apiVersion", "kind", "metadata"].filter((field) => field in fields);
  return [
    {
      ...document,
      value: { ...fields, apiVersion: `${GROUP}/v1alpha1`, kind: KIND, metadata: { name: identity.join(".") } },
      locate: (path, part) => document.locate(path[0] === "metadata" ? ["fullName", "name"] : path, part),
    },
    ...misplaced.map((field) =>
      finding(SHAPE.unknownField, {
        at: document.locate([field], "key"),
        message: `a Tanzu manifest has no field ${field}`,
        fix: "Remove it. Names go under fullName, and labels under meta.",
      }),
    ),
  ];
}

/** An export writes null for what is not set. A variable's value is the user's own data. */
function withoutNulls(value: Json): Json {
  return mapChildren(value, (child, key) => {
    if (key === "value" || (child === null && typeof key === "number")) return child;
    return child === null ? undefined : withoutNulls(child);
  });
}

export function fieldsOf({ object }: Manifest): TanzuCluster {
  return object as unknown as TanzuCluster;
}

export function poolNameOf({ info, fullName }: NodePool): string {
  return info?.name || fullName?.name || "";
}
