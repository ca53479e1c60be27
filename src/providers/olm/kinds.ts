// Names the kinds and annotations that the provider reads.

export const CSV = "ClusterServiceVersion.operators.coreos.com";
export const GROUP = "OperatorGroup.operators.coreos.com";
export const SUBSCRIPTION = "Subscription.operators.coreos.com";
export const CATALOG = "CatalogSource.operators.coreos.com";
export const DEPLOYMENT = "Deployment.apps";

export const RBAC = "rbac.authorization.k8s.io";
export const RBAC_KINDS = ["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"].map((kind) => `${kind}.${RBAC}`);

/** OLM writes these on a CSV, and from there they reach its pods. */
export const GROUP_ANNOTATIONS = ["olm.operatorGroup", "olm.operatorNamespace", "olm.targetNamespaces"];
