import type { Provider } from "../../model/provider.ts";
import { steps } from "../cluster-api/steps.ts";
import { health } from "./health.ts";
import { recognize, TANZU_CLUSTER } from "./manifest.ts";
import { changeRules } from "./rules/changes.ts";
import { clusterRules, SUPERVISORS_CLUSTER } from "./rules/cluster.ts";
import { units } from "./units.ts";

/** Tanzu Mission Control's cluster manifest, applied as a Cluster API Cluster. */
export const tanzu: Provider = {
  name: "tanzu",
  schemas: "tanzu.json",
  recognize,
  rules: [...clusterRules, ...changeRules],
  carriesMachines: [`${SUPERVISORS_CLUSTER}/*`],
  inputKinds: () => [TANZU_CLUSTER],
  observes: [{ kind: "Secret", fieldSelector: "type=cluster.x-k8s.io/secret" }],
  units,
  steps,
  health,
};
