// Finds the server and the workflow of each machine of a bare-metal cluster.

import { groupBy, memoized } from "../../lib/collections.ts";
import { stringAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import type { Live } from "../../model/backend.ts";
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

/** Once for all clusters of a round. */
const installsByCluster = memoized((live: Live) => {
  // A workflow has its machine's name.
  const workflows = new Map(inSystemNamespace(live, WORKFLOW).map((each) => [each.metadata.name, each]));
  const installs = inSystemNamespace(live, TINKERBELL_MACHINE).map(
    (object): Install => ({
      object,
      name: object.metadata.name,
      server: stringAt(object, "spec", "hardwareName") || undefined,
      state: stringAt(workflows.get(object.metadata.name), "status", "state") ?? "",
    }),
  );
  return groupBy(installs, ({ object }) => object.metadata.labels?.[CLUSTER_LABEL]);
});

export function installsOf(cluster: KubeObject, live: Live): readonly Install[] {
  return installsByCluster(live).get(cluster.metadata.name) ?? [];
}
