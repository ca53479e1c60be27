// The files of a small operator.

import { crd, custom, deployment } from "./objects.ts";

export const OLM = "operators.coreos.com/v1alpha1";
export const STRATEGY = "csv/install/spec";

export function operatorGroup(ns, spec = { targetNamespaces: [ns] }, name = "group") {
  return custom("operators.coreos.com/v1", "OperatorGroup", [name, ns], spec);
}

export function strategyDeployment(name, container) {
  const { spec } = deployment(name, undefined, container);
  spec.template.spec.serviceAccountName = "vault";
  return { name, spec };
}

/** A ClusterServiceVersion with its CRD and its OperatorGroup. */
export function operatorFiles(ns = "shop") {
  const group = `${ns}.example.com`;
  const csv = custom(OLM, "ClusterServiceVersion", ["vault.v1", ns], {
    displayName: "Vault",
    version: "1.0.0",
    installModes: ["OwnNamespace", "MultiNamespace", "AllNamespaces"].map((type) => ({ type, supported: true })),
    customresourcedefinitions: { owned: [{ name: `vaults.${group}`, version: "v1", kind: "Vault" }] },
    install: {
      strategy: "deployment",
      spec: {
        deployments: [strategyDeployment("vault", { resources: { limits: { cpu: "1000m" } }, stdin: false })],
        permissions: [
          { serviceAccountName: "vault", rules: [{ apiGroups: [""], resources: ["secrets"], verbs: ["get"] }] },
        ],
        clusterPermissions: [
          { serviceAccountName: "vault", rules: [{ nonResourceURLs: ["/metrics"], verbs: ["get"] }] },
        ],
      },
    },
  });
  return { "csv.yaml": csv, "crd.yaml": crd(group, "Vault"), "group.yaml": operatorGroup(ns) };
}

/** The edits that make the next version. */
export const UPGRADE = { "csv/metadata/name": "vault.v2", "csv/version": "2.0.0", "csv/replaces": "vault.v1" };
