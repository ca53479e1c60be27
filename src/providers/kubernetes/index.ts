// The provider of plain manifests. It takes every object that no other provider has taken.

import { CRD, NAMESPACE } from "../../lib/kube/object.ts";
import type { Provider } from "../../model/provider.ts";
import { BUILT_IN_SCHEMAS } from "../../validate/schema.ts";
import { health, STORAGE_CLASS } from "./health.ts";
import { dataRules } from "./rules/data.ts";
import { definitionRules } from "./rules/definitions.ts";
import { immutableRules } from "./rules/immutable.ts";
import { metadataRules } from "./rules/metadata.ts";
import { serverRules } from "./rules/server-checks.ts";
import { unitRules } from "./rules/units.ts";
import { workloadRules } from "./rules/workloads.ts";
import { KINDS } from "./traits.ts";

/** Plain manifests: each object is a unit of its own. */
export const kubernetes: Provider = {
  name: "kubernetes",
  schemas: BUILT_IN_SCHEMAS,
  // These are no objects. The subjects of a binding name them as kinds.
  apiGroups: [{ name: "rbac.authorization.k8s.io", kinds: ["User", "Group"] }],
  rules: [
    ...metadataRules,
    ...dataRules,
    ...workloadRules,
    ...serverRules,
    ...unitRules,
    ...immutableRules,
    ...definitionRules,
  ],
  kinds: KINDS,
  protects: [
    NAMESPACE,
    CRD,
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Kustomization.kustomize.toolkit.fluxcd.io",
    "Application.argoproj.io",
    "ApplicationSet.argoproj.io",
  ].map((kind) => `${kind}/*`),
  observes: [{ kind: STORAGE_CLASS, isOptional: true, onlyWith: "PersistentVolumeClaim" }],
  units: (free) => free.all.map((manifest) => ({ name: manifest.id, provider: "kubernetes", members: [manifest] })),
  health,
};
