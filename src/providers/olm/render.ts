// Renders a ClusterServiceVersion as service accounts, roles and Deployments.

import { groupBy } from "../../lib/collections.ts";
import { sha256 } from "../../lib/digest.ts";
import { objectAt } from "../../lib/json.ts";
import { withField, withoutFields } from "../../lib/json-pointer.ts";
import { type KubeObject, PRUNE_ANNOTATION } from "../../lib/kube/object.ts";
import { ALL } from "./groups.ts";
import { GROUP_ANNOTATIONS, RBAC } from "./kinds.ts";
import type { Operator } from "./operators.ts";
import type { StrategyDeployment } from "./types.ts";

const LONGEST_NAME = 63;
const READ_NAMESPACES = { apiGroups: [""], resources: ["namespaces"], verbs: ["get", "list", "watch"] };

/** Its OperatorGroup's name, and the namespaces that it watches. */
export interface Reach {
  group: string;
  targets: readonly string[];
}

/** An account `default` is there before us, and stays. */
export function accountsOf({ permissions, namespace }: Operator): KubeObject[] {
  return [...new Set(permissions.map(({ serviceAccountName }) => serviceAccountName))].map((name) => ({
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { name, namespace, ...(name === "default" && { annotations: { [PRUNE_ANNOTATION]: "false" } }) },
  }));
}

/** A role and its binding for each entry, in each place where the operator needs it. */
export function rolesOf(operator: Operator, { targets }: Reach): KubeObject[] {
  const entries = groupBy(
    operator.permissions,
    ({ isClusterWide, serviceAccountName }) => `${isClusterWide} ${serviceAccountName}`,
  );
  return [...entries].flatMap(([key, own]) =>
    own.flatMap(({ serviceAccountName, rules, isClusterWide }, index) => {
      // The hash keeps apart entries of one account, and namesakes from other namespaces.
      const hash = sha256([operator.namespace, operator.name, key, index].join()).slice(0, 8);
      const name = `${`${operator.name}-${serviceAccountName}`.slice(0, LONGEST_NAME - hash.length - 1)}-${hash}`;
      const subjects = [{ kind: "ServiceAccount", name: serviceAccountName, namespace: operator.namespace }];
      return (isClusterWide ? [ALL] : [...new Set([operator.namespace, ...targets])]).flatMap((namespace) => {
        const [apiVersion, kind] = [`${RBAC}/v1`, namespace === ALL ? "ClusterRole" : "Role"];
        const metadata = { name, ...(namespace !== ALL && { namespace }) };
        return [
          {
            apiVersion,
            kind,
            metadata,
            rules: namespace === ALL && !isClusterWide ? [...rules, READ_NAMESPACES] : rules,
          },
          { apiVersion, kind: `${kind}Binding`, metadata, roleRef: { apiGroup: RBAC, kind, name }, subjects },
        ];
      });
    }),
  );
}

export function plainDeployment({ namespace }: Operator, { name, label, spec }: StrategyDeployment): KubeObject {
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace, ...(label && { labels: label }) },
    spec,
  };
}

/** Many operators learn what to watch from their pod's annotations. */
export function deploymentsOf(operator: Operator, { group, targets }: Reach): KubeObject[] {
  const path = ["spec", "template", "metadata", "annotations"];
  const annotations = {
    ...operator.manifest.object.metadata.annotations,
    "olm.operatorGroup": group,
    "olm.operatorNamespace": operator.namespace,
    "olm.targetNamespaces": targets.join(),
  };
  return operator.deployments.map((entry) => {
    const deployment = plainDeployment(operator, { ...entry, spec: { ...entry.spec, revisionHistoryLimit: 1 } });
    return withField(deployment, path, { ...objectAt(deployment, ...path), ...annotations });
  });
}

/** The CSV without what OLM itself writes on it. */
export function csvOf({ manifest }: Operator): KubeObject {
  return withoutFields(
    manifest.object,
    GROUP_ANNOTATIONS.map((key) => `/metadata/annotations/${key}`),
  );
}
