// Configures whom the API server trusts: an OIDC provider, AWS IAM, and the issuer of pods' tokens.

import type { JsonObject } from "../../../lib/json.ts";
import type { Cluster } from "../clusters.ts";
import type { OidcSpec } from "../types.ts";
import { file, fileFromSecret, yamlText } from "./node-parts.ts";

const AUTHENTICATOR = "aws-iam-authenticator";
const ON_HOST = `/var/lib/kubeadm/${AUTHENTICATOR}/`;
const CONFIG_IN_POD = `/etc/kubernetes/${AUTHENTICATOR}/`;
const KEYS_IN_POD = `/var/${AUTHENTICATOR}/`;
const ISSUER = "service-account-issuer";

/** The API server's flags that an OIDCConfig stands for. A flag that it does not set is empty. */
export function oidcFlags(spec: OidcSpec): Record<string, string> {
  const [required] = spec.requiredClaims ?? [];
  return {
    "oidc-client-id": spec.clientId ?? "",
    "oidc-issuer-url": spec.issuerUrl ?? "",
    "oidc-groups-claim": spec.groupsClaim ?? "",
    "oidc-groups-prefix": spec.groupsPrefix ?? "",
    "oidc-username-claim": spec.usernameClaim ?? "",
    "oidc-username-prefix": spec.usernamePrefix ?? "",
    "oidc-required-claim": required?.claim ? `${required.claim}=${required.value ?? ""}` : "",
  };
}

/** The user's own arguments, with those that the identity settings need. */
export function withIdentityArguments(cluster: Cluster, own: Record<string, string>): Record<string, string> {
  const oidc = Object.entries(oidcFlags(cluster.oidc?.spec ?? {})).filter(([, value]) => value !== "");
  const podIssuer = cluster.spec.podIamConfig?.serviceAccountIssuer;
  return {
    ...Object.fromEntries(oidc),
    ...(cluster.awsIam && { "authentication-token-webhook-config-file": `${CONFIG_IN_POD}kubeconfig.yaml` }),
    ...own,
    ...(podIssuer && { [ISSUER]: own[ISSUER] ? `${own[ISSUER]},${podIssuer}` : podIssuer }),
  };
}

/** The Secret in eksa-system with the authenticator's `cert.pem` and `key.pem`. */
export function authenticatorSecret({ name }: Cluster): string {
  return `${name}-${AUTHENTICATOR}-ca`;
}

export function authenticatorMounts({ awsIam }: Cluster): JsonObject[] {
  if (!awsIam) return [];
  return [
    { name: "authconfig", hostPath: ON_HOST, mountPath: CONFIG_IN_POD, readOnly: false },
    { name: "awsiamcert", hostPath: `${ON_HOST}pki/`, mountPath: KEYS_IN_POD, readOnly: false },
  ];
}

export function authenticatorFiles(cluster: Cluster): JsonObject[] {
  if (!cluster.awsIam) return [];
  const server = { server: "https://localhost:21362/authenticate", "certificate-authority": `${KEYS_IN_POD}cert.pem` };
  const kubeconfig = {
    clusters: [{ name: AUTHENTICATOR, cluster: server }],
    users: [{ name: "apiserver" }],
    contexts: [{ name: "webhook", context: { cluster: AUTHENTICATOR, user: "apiserver" } }],
    "current-context": "webhook",
  };
  return [
    { ...file(`${ON_HOST}kubeconfig.yaml`, yamlText(kubeconfig)), permissions: "0640" },
    ...["cert.pem", "key.pem"].map((key) =>
      fileFromSecret(`${ON_HOST}pki/${key}`, { name: authenticatorSecret(cluster), key }, "0640"),
    ),
  ];
}
