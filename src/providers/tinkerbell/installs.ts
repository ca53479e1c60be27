// Finds the server and the workflow of each machine of a bare-metal cluster.

import { stringAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { type Live, objectsWith } from "../../model/backend.ts";
import { CLUSTER_LABEL } from "../cluster-api/kinds.ts";
import { EKSA_NAMESPACE, TINKERBELL_MACHINE, WORKFLOW } from "./kinds.ts";

export interface Install {
  /** The TinkerbellMachine. */
  object: KubeObject;
  name: string;
  /** Undefined until it has claimed one. */
  server: string | undefined;
  /** The state of its workflow. Empty if it has none. */
  state: string;
}

export function inSystemNamespace(live: Live, kind: string): KubeObject[] {
  return (live.list(kind) ?? []).filter(({ metadata }) => metadata.namespace === EKSA_NAMESPACE);
}

function nameOf({ metadata }: KubeObject): string | undefined {
  return metadata.namespace === EKSA_NAMESPACE ? metadata.name : undefined;
}

function clusterOf({ metadata }: KubeObject): string | undefined {
  return metadata.namespace === EKSA_NAMESPACE ? metadata.labels?.[CLUSTER_LABEL] : undefined;
}

export function installsOf(cluster: KubeObject, live: Live): readonly Install[] {
  return objectsWith(live, TINKERBELL_MACHINE, clusterOf, cluster.metadata.name).map((object) => {
    const { name } = object.metadata;
    // A workflow has its machine's name.
    const [workflow] = objectsWith(live, WORKFLOW, nameOf, name);
    return {
      object,
      name,
      server: stringAt(object, "spec", "hardwareName") || undefined,
      state: stringAt(workflow, "status", "state") ?? "",
    };
  });
}
