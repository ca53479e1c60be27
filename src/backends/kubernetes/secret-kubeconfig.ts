// Reads a kubeconfig that comes from a Secret. Whoever wrote that must not choose a program, a file or a proxy.

import { parse } from "yaml";
import { createConnections } from "../../lib/io/connections.ts";
import { type Json, type JsonObject, listAt, objectAt, stringAt } from "../../lib/json.ts";
import { lookupWithin } from "./allowed-networks.ts";
import type { Credentials } from "./credentials.ts";

export interface SecretKubeconfig {
  server: URL;
  cluster: JsonObject;
  user: JsonObject;
  /** What no report may show. */
  secrets: string[];
}

/** By field, what it names. */
const FORBIDDEN = {
  exec: "a program",
  "auth-provider": "a program",
  tokenFile: "a file",
  "token-file": "a file",
  "client-certificate": "a file",
  "client-key": "a file",
  "certificate-authority": "a file",
  "proxy-url": "a proxy",
};

/** If it cannot be used, the result is the end of a sentence that says why. That quotes nothing of the text. */
export function readSecretKubeconfig(text: string): SecretKubeconfig | string {
  const config = parsed(text);
  const entries = [
    ...listAt(config, "users").map((each) => objectAt(each, "user")),
    ...listAt(config, "clusters").map((each) => objectAt(each, "cluster")),
  ];
  for (const [field, what] of Object.entries(FORBIDDEN)) {
    if (entries.some((entry) => entry[field]))
      return `names ${what} in ${field}, so it is refused. Put a certificate or a token in the kubeconfig itself`;
  }
  const named = (list: string, name: string | undefined) =>
    listAt(config, list).find((each) => stringAt(each, "name") === name);
  const [only, ...others] = listAt(config, "contexts");
  const context = named("contexts", stringAt(config, "current-context")) ?? (others.length === 0 ? only : undefined);
  const cluster = objectAt(named("clusters", stringAt(context, "context", "cluster")), "cluster");
  const user = objectAt(named("users", stringAt(context, "context", "user")), "user");
  const server = stringAt(cluster, "server") ?? "";
  if (!/^https?:\/\//.test(server) || !URL.canParse(server))
    return "is not valid: it has no current context with a server";
  const secrets = ["token", "password", "client-key-data"].flatMap((field) => stringAt(user, field) ?? []);
  return { server: new URL(server), cluster, user, secrets };
}

/** The parser's error is dropped, because it would quote the credentials. */
function parsed(text: string): Json | undefined {
  try {
    return parse(text, { logLevel: "error" });
  } catch {
    return undefined;
  }
}

/** They stay in memory. A host that is an address has to be checked by the caller, as it is never looked up. */
export function credentialsFrom({ server, cluster, user }: SecretKubeconfig, networks: readonly string[]): Credentials {
  const decoded = (data: Json | undefined) => (typeof data === "string" ? Buffer.from(data, "base64") : undefined);
  const connections = createConnections({
    lookup: lookupWithin(networks),
    servername: stringAt(cluster, "tls-server-name") || undefined,
    ca: decoded(cluster["certificate-authority-data"]),
    cert: decoded(user["client-certificate-data"]),
    key: decoded(user["client-key-data"]),
    skipsVerification: cluster["insecure-skip-tls-verify"] === true,
  });
  const token = stringAt(user, "token")?.trim();
  const session = { connections, headers: token ? { authorization: `Bearer ${token}` } : {} };
  // The next pass reads the Secret again, so there is nothing to expire.
  return { server, session: async () => session, expire() {}, close: connections.close };
}
