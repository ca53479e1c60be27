// Works out who we are to a cluster: the headers and the certificates that a kubeconfig's context gives.

import { existsSync } from "node:fs";
import type { OutgoingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
// We use only KubeConfig from the client library, because its typed models silently drop fields that they do not know.
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { Network } from "../../lib/io/connections.ts";
import { basicAuthorization } from "../../lib/io/http.ts";
import { type JsonObject, listAt, objectAt, stringAt } from "../../lib/json.ts";
import { type PluginHost, runPlugin } from "./exec-plugin.ts";
import type { KubeContext } from "./kubeconfig.ts";

export interface Identity {
  headers: OutgoingHttpHeaders;
  tls: Pick<Network, "ca" | "cert" | "key">;
  /** When to ask again, in milliseconds since 1970. */
  expiresAt: number;
}

/** Files are read again after this long, so that a rotated token or certificate takes effect. */
const REUSE_MS = 60_000;
/** The client library has these. kubectl has dropped all but the first. */
const AUTH_PROVIDERS = ["oidc", "gcp", "azure", "exec", "tokenFile"];

/** Returns the function that fetches the identity. It rejects with the end of a sentence that says why it cannot. */
export function identitySource(context: KubeContext, host: PluginHost): (signal: AbortSignal) => Promise<Identity> {
  const { cluster, user } = context;
  // One for all calls, as it keeps the tokens that OIDC has refreshed.
  let library: KubeConfig | undefined;

  return async (signal) => {
    library ??= libraryConfig(context);
    const options: RequestOptions & { headers: OutgoingHttpHeaders } = { headers: {} };
    await library.applyToHTTPSOptions(options);
    const tls = { ca: options.ca, cert: options.cert, key: options.key } as Identity["tls"];
    const basic = user.username ? basicAuthorization(String(user.username), String(user.password ?? "")) : undefined;
    const authorization = options.headers.Authorization?.toString().trim() ?? basic;
    // As in kubectl, a plugin runs only if the user has no credential of its own.
    if (authorization || tls.cert || !user.exec) {
      return { headers: authorization ? { authorization } : {}, tls, expiresAt: Date.now() + REUSE_MS };
    }
    const { token, cert, key, expiresAt } = await runPlugin(objectAt(user, "exec"), cluster, host, signal);
    return { headers: token ? { authorization: `Bearer ${token.trim()}` } : {}, tls: { ...tls, cert, key }, expiresAt };
  };
}

/** The library reads the certificates and the tokens. We run the plugin, and make the connection. */
function libraryConfig({ cluster, user }: KubeContext): KubeConfig {
  const provider = stringAt(user, "auth-provider", "name");
  if (provider && !AUTH_PROVIDERS.includes(provider)) {
    throw new Error(`the auth-provider ${provider} is not supported. Use an exec plugin`);
  }
  const { exec: _exec, "token-file": _unread, ...own } = user;
  const tokenFile = stringAt(user, "tokenFile");
  if (tokenFile && (existsSync(tokenFile) || !user.token)) {
    delete own.token;
    own["auth-provider"] = { name: "tokenFile", config: { tokenFile } };
  }
  const config = new KubeConfig();
  const only = {
    "current-context": "only",
    contexts: [{ name: "only", context: { cluster: "only", user: "only" } }],
    clusters: [{ name: "only", cluster: { ...cluster, server: "https://unused.invalid", "proxy-url": undefined } }],
    users: [{ name: "only", user: own }],
  };
  config.loadFromString(JSON.stringify(only));
  return config;
}

/** The headers for a user's `as`, `as-uid`, `as-groups` and `as-user-extra`. */
export function impersonationOf(user: JsonObject): OutgoingHttpHeaders {
  const extra = objectAt(user, "as-user-extra");
  const headers = [
    ["impersonate-user", stringAt(user, "as")],
    ["impersonate-uid", stringAt(user, "as-uid")],
    ["impersonate-group", listAt(user, "as-groups").map(String)],
    ...Object.keys(extra).map((key) => [
      `impersonate-extra-${encodeURIComponent(key)}`,
      listAt(extra, key).map(String),
    ]),
  ];
  // Node sends each character of a header as one byte, and the server reads those as UTF-8.
  const asBytes = (text: string) => Buffer.from(text).toString("latin1");
  return Object.fromEntries(
    headers.flatMap(([name, value]) => (value?.length ? [[name, [value].flat().map(asBytes)]] : [])),
  );
}
