// Reads the state of a server from its Hardware: who has claimed it, whether it is in service, and its BMC.

import { stringAt } from "../../lib/json.ts";
import { type Condition, conditionOf } from "../../lib/kube/conditions.ts";
import { formatId, type KubeObject, withMetadata } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { OUT_OF_SERVICE } from "../../model/marks.ts";
import { BMC_MACHINE } from "./kinds.ts";

const OWNER_LABEL = "v1alpha1.tinkerbell.org/ownerName";
const PROVISIONED = "v1alpha1.tinkerbell.org/provisioned";
const FINALIZERS = [
  "infrastructure.cluster.x-k8s.io/tinkerbellmachine",
  "tinkerbellmachine.infrastructure.cluster.x-k8s.io",
];

/** Who has claimed a live Hardware; undefined if it is free. */
export function claimantOf({ metadata }: KubeObject): string | undefined {
  const owner = metadata.labels?.[OWNER_LABEL];
  const hasFinalizer = metadata.finalizers?.some((finalizer) => FINALIZERS.includes(finalizer));
  const isClaimed = owner !== undefined || hasFinalizer || metadata.annotations?.[PROVISIONED] === "true";
  return isClaimed ? owner || "a cluster" : undefined;
}

/** Why a server must not be used. Undefined if it is in service. */
export function outOfService({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[OUT_OF_SERVICE];
}

/** Puts on a Hardware the claim that its status reports. */
export function withClaim(hardware: KubeObject, { claim }: Readonly<Record<string, string>>): KubeObject {
  if (!claim || claim === "free") return hardware;
  return withMetadata(hardware, { labels: { ...hardware.metadata.labels, [OWNER_LABEL]: claim } });
}

/** The id of a Hardware's BMC Machine, if it has one. */
export function bmcOf(hardware: KubeObject): string[] {
  const name = stringAt(hardware, "spec", "bmcRef", "name");
  return name ? [formatId({ kind: BMC_MACHINE, namespace: hardware.metadata.namespace, name })] : [];
}

export function liveBmcOf(hardware: KubeObject, live: Live): KubeObject | undefined {
  const [id] = bmcOf(hardware);
  return id === undefined ? undefined : presentObject(live.get(id));
}

/** The condition that says that a BMC does not answer. Undefined if it answers, or has not been tried. */
export function failedContact(bmc: KubeObject | undefined): Condition | undefined {
  const contact = bmc && conditionOf(bmc, "Contactable");
  return contact?.status === "False" ? contact : undefined;
}

/** The id of a BMC Machine's Secret, if it has one. */
export function credentialsOf(machine: KubeObject): string[] {
  const ref = (field: string) => stringAt(machine, "spec", "connection", "authSecretRef", field);
  const name = ref("name");
  return name ? [formatId({ kind: "Secret", namespace: ref("namespace") || machine.metadata.namespace, name })] : [];
}
