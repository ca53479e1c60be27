import type { Manifest, Manifests } from "../../model/document.ts";
import { findFields } from "../../model/fields.ts";
import { unitsByLinks } from "../../model/grouping.ts";
import { stringAt } from "../../model/json.ts";
import { formatId, groupKind, groupOf, type KubeObject } from "../../model/object.ts";
import type { Unit } from "../../model/unit.ts";
import { EKSA_CLUSTER, HARDWARE } from "./kinds.ts";
import { bmcOf, credentialsOf } from "./servers.ts";

const CONFIG_REFS = [
  "/spec/datacenterRef",
  "/spec/controlPlaneConfiguration/machineGroupRef",
  "/spec/externalEtcdConfiguration/machineGroupRef",
  "/spec/workerNodeGroupConfigurations/*/machineGroupRef",
  "/spec/identityProviderRefs/*",
  "/spec/gitOpsRef",
  "/spec/templateRef",
];

/** The configs that an EKS Anywhere object of any provider refers to. */
export function configsOf(object: KubeObject): string[] {
  return findFields(object, CONFIG_REFS).flatMap((path) => {
    const [kind, name] = [stringAt(object, ...path, "kind"), stringAt(object, ...path, "name")];
    const { namespace } = object.metadata;
    return kind && name ? formatId({ kind: groupKind(groupOf(object.apiVersion), kind), namespace, name }) : [];
  });
}

/** Each server is a unit, not the whole pool: one that is claimed must not hold up the others. */
export function units(free: Manifests): Unit[] {
  const serverLinks = ({ object }: Manifest) => [...bmcOf(object), ...credentialsOf(object)];
  return [
    ...unitsByLinks("tinkerbell", free.ofKind(HARDWARE), free, serverLinks),
    ...unitsByLinks("tinkerbell", free.ofKind(EKSA_CLUSTER), free, ({ object }) => configsOf(object)),
  ];
}
