// Identities: what a server or a cluster is known by outside Kubernetes. No two objects may have the same one.

/** Such as "MAC 02:00:00:10:00:11". It is shown in reports as it is, and stored in status.json. */
export type Identity = `${"MAC" | "address" | "BMC" | "endpoint" | "domain" | "name"} ${string}`;

/** Separate networks may reuse every other identity. */
export function isWorldwide(identity: Identity): boolean {
  return identity.startsWith("MAC ");
}
