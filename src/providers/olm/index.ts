// The provider for operators.

import { listAt, stringAt, valueAt } from "../../lib/json.ts";
import { CRD, type KubeObject, NAMESPACE } from "../../lib/kube/object.ts";
import type { Provider } from "../../model/provider.ts";
import { health } from "./health.ts";
import { CATALOG, CSV, GROUP, RBAC_KINDS, SUBSCRIPTION } from "./kinds.ts";
import { normalize, withoutUnread } from "./normalize.ts";
import { newPermissions } from "./permissions.ts";
import { apiRules } from "./rules/apis.ts";
import { catalogRules } from "./rules/catalogs.ts";
import { csvRules } from "./rules/csv.ts";
import { groupRules } from "./rules/groups.ts";
import { strategyRules } from "./rules/strategy.ts";
import { upgradeRules } from "./rules/upgrades.ts";
import { steps } from "./steps.ts";
import { units } from "./units.ts";

/** An owned CRD is named `<plural>.<group>`. */
function ownsKind(csv: KubeObject, kind: string): boolean {
  return listAt(csv, "spec", "customresourcedefinitions", "owned").some((crd) => {
    const group = stringAt(crd, "name")?.replace(/^[^.]*\./, "");
    return `${stringAt(crd, "kind")}.${group}` === kind;
  });
}

/** Operators: ClusterServiceVersions with OLM or without it, and their neighbours. */
export const olm: Provider = {
  name: "olm",
  schemas: "olm.json",
  apiGroups: [{ name: "operators.coreos.com", kinds: ["InstallPlan", "OLMConfig", "Operator", "OperatorCondition"] }],
  rules: [...csvRules, ...strategyRules, ...apiRules, ...groupRules, ...upgradeRules, ...catalogRules],
  kinds: {
    [CSV]: {
      normalize,
      withoutUnread,
      comesLate: true,
      category: "operator",
      mayRunController: true,
      showsControllerOf: ownsKind,
    },
    [GROUP]: {
      mayRunController: true,
      normalize,
      controlledFields: ({ spec, metadata }) =>
        metadata.annotations?.["olm.providedAPIs"] === undefined || valueAt(spec, "staticProvidedAPIs")
          ? []
          : ["/metadata/annotations/olm.providedAPIs"],
    },
    [SUBSCRIPTION]: { normalize, comesLate: true, category: "operator", mayRunController: true },
    [CATALOG]: { normalize },
  },
  inputKinds: () => [CSV, GROUP],
  observes: [CSV, GROUP, CRD, NAMESPACE, "ServiceAccount", ...RBAC_KINDS].map((kind) => ({ kind })),
  units,
  steps,
  health,
  newPermissions,
};
