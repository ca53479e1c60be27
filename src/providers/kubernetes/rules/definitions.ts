// Checks a CRD's names and versions.

import { repeats } from "../../../lib/collections.ts";
import { CRD } from "../../../lib/kube/object.ts";
import { quote } from "../../../lib/text.ts";
import { specOf } from "../../../model/document.ts";
import type { Rule } from "../../../model/provider.ts";

interface CrdSpec {
  group: string;
  scope: string;
  names: { plural: string };
  versions: { name: string; storage: boolean }[];
}

export const definitionRules: Rule[] = [
  {
    id: "kubernetes/crd",
    severity: "error",
    reason: "The API server refuses a CRD whose name, group, scope or versions do not add up.",
    fix: "Correct the CRD.",
    kinds: [CRD],
    *object({ object, document: { locate } }) {
      const { group, scope, names, versions } = specOf<CrdSpec>(object);
      const name = `${names.plural}.${group}`;
      if (object.metadata.name !== name) {
        yield {
          at: locate(["metadata", "name"]),
          message: `the name must be ${quote(name)}: its plural and its group`,
        };
      }
      if (!group.includes(".")) yield { at: locate(["spec", "group"]), message: `group ${quote(group)} needs a dot` };
      if (scope !== "Namespaced" && scope !== "Cluster") {
        yield { at: locate(["spec", "scope"]), message: `scope must be Namespaced or Cluster, not ${quote(scope)}` };
      }
      for (const [[index, { name }]] of repeats(versions.entries(), ([, version]) => version.name)) {
        yield { at: locate(["spec", "versions", index, "name"]), message: `version ${name} is listed twice` };
      }
      if (versions.filter((version) => version.storage).length !== 1) {
        yield { at: locate(["spec", "versions"]), message: "exactly one version must have storage: true" };
      }
    },
  },
  {
    id: "kubernetes/crd-stored-version",
    refused: "always",
    severity: "error",
    reason: "The API server refuses to drop a version in which objects may still be stored.",
    fix: "Keep the version with storage: false for one commit. When a later one drops it, its objects are migrated.",
    kinds: [CRD],
    *edit({ object, document }, before) {
      const stored = specOf<CrdSpec>(before.object).versions.find(({ storage }) => storage)?.name;
      if (stored && !specOf<CrdSpec>(object).versions.some(({ name }) => name === stored))
        yield {
          at: document.locate(["spec", "versions"]),
          message: `version ${stored} is removed, but it was the storage version`,
          to: stored,
        };
    },
  },
];
