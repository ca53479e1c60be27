// Supplies each request to a cluster with its connection and its credentials, from a kubeconfig or the pod.

import type { OutgoingHttpHeaders } from "node:http";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { messageOf, OperationalError } from "../../lib/errors.ts";
import { type Connections, createConnections, type Network } from "../../lib/io/connections.ts";
import { isLoopback } from "../../lib/ip.ts";
import { stringAt } from "../../lib/json.ts";
import { parseProxy } from "../../lib/proxies.ts";
import { quote } from "../../lib/text.ts";
import type { PluginHost } from "./exec-plugin.ts";
import { type Identity, identitySource, impersonationOf } from "./identity.ts";
import { type KubeContext, readContext } from "./kubeconfig.ts";

export interface ClusterAccess {
  /** The kubeconfig files, which are merged as kubectl merges them. Without any, the pod's service account is used. */
  files: readonly string[];
  inPod: boolean;
  context: string | undefined;
  /** The environment's proxies, and the system's authorities. */
  network?: Network;
  plugins?: PluginHost;
  /** Is told each credential, because a server or a gateway may repeat it in an error. */
  onSecret?(secret: string): void;
}

export interface Session {
  connections: Connections;
  headers: OutgoingHttpHeaders;
  /** The headers with which the kubeconfig acts as another user. */
  impersonation?: OutgoingHttpHeaders;
}

export interface Credentials {
  server: URL;
  session(): Promise<Session>;
  /** The server has refused this session, so the next one gets new credentials. */
  expire(refused: Session): void;
  close(): void;
}

const NO_PLUGIN_HOST: PluginHost = { env: {}, isInteractive: false, tell() {} };

/** Reads the kubeconfig at once. Tokens are fetched, and exec plugins are run, only when a request needs them. */
export function loadCredentials(access: ClusterAccess): Credentials {
  const context = contextOf(access);
  const server = serverOf(context);
  const fetchIdentity = identitySource(context, access.plugins ?? NO_PLUGIN_HOST);
  const closing = new AbortController();
  let pending: Promise<Session> | undefined;
  let current: { session: Session; expiresAt: number } | undefined;
  let pool: { certificates: string; connections: Connections } | undefined;

  /** The connections are kept until a certificate changes, as each new one costs a TLS handshake. */
  function connectionsWith(tls: Identity["tls"]): Connections {
    const certificates = `${tls.ca}${tls.cert}`;
    if (pool?.certificates !== certificates)
      pool = { certificates, connections: connect(server, context, access, tls) };
    return pool.connections;
  }

  async function openSession(): Promise<Session> {
    const identity = sendsCredentials(server, context) ? await fetchIdentity(closing.signal) : undefined;
    const credential = identity?.headers.authorization?.replace(/^\w+ /, "") ?? "";
    if (/[^ -~]/.test(credential)) throw new Error("its token has a line break, or a character outside ASCII");
    for (const secret of [credential, stringAt(context.user, "password") ?? ""]) access.onSecret?.(secret);
    const session = {
      connections: connectionsWith(identity?.tls ?? {}),
      headers: identity?.headers ?? {},
      impersonation: impersonationOf(context.user),
    };
    current = { session, expiresAt: identity?.expiresAt ?? Number.POSITIVE_INFINITY };
    return session;
  }

  return {
    server,
    async session() {
      if (current && Date.now() < current.expiresAt) return current.session;
      pending ??= openSession().finally(() => {
        pending = undefined;
      });
      return pending.catch((cause) => {
        const message = `Cannot get credentials for context ${quote(context.name)}: ${messageOf(cause)}`;
        throw new OperationalError(message, { cause });
      });
    },
    expire(refused) {
      if (current?.session === refused) current = undefined;
    },
    close() {
      closing.abort();
      pool?.connections.close();
    },
  };
}

function contextOf({ files, inPod, context }: ClusterAccess): KubeContext {
  if (files.length > 0) return readContext(files, context);
  if (!inPod) {
    throw new OperationalError(
      "No kubeconfig found. Give --kubeconfig, set KUBECONFIG, or use --directory to try without a cluster.",
    );
  }
  const config = new KubeConfig();
  config.loadFromCluster();
  const name = config.currentContext;
  if (context && context !== name) {
    throw new OperationalError(`There is no kubeconfig, and so no context ${quote(context)}. Give --kubeconfig.`);
  }
  const { server = "", caFile = "" } = config.getCurrentCluster() ?? {};
  const tokenFile = config.getCurrentUser()?.authProvider.config.tokenFile;
  return { name, cluster: { server, "certificate-authority": caFile }, user: { tokenFile } };
}

/** To kubectl, a server without a scheme has TLS if the context says anything about certificates. */
function serverOf({ name, cluster }: KubeContext): URL {
  const written = stringAt(cluster, "server")?.trim() ?? "";
  const hasTls = ["certificate-authority", "certificate-authority-data"].some((field) => cluster[field]);
  const server = URL.parse(written.includes("://") ? written : `${hasTls ? "https" : "http"}://${written}`);
  if (server?.protocol === "https:" || server?.protocol === "http:") return server;
  throw new OperationalError(`Context ${quote(name)} of the kubeconfig has no valid server.`);
}

/** kubectl sends none over plain HTTP. We do if the kubeconfig has given up on TLS in so many words. */
function sendsCredentials(server: URL, { cluster }: KubeContext): boolean {
  return server.protocol === "https:" || cluster["insecure-skip-tls-verify"] === true;
}

function connect(server: URL, { cluster }: KubeContext, access: ClusterAccess, tls: Identity["tls"]): Connections {
  const through = (proxy: URL | undefined) =>
    createConnections({
      ...access.network,
      ...tls,
      servername: stringAt(cluster, "tls-server-name") || undefined,
      skipsVerification: cluster["insecure-skip-tls-verify"] === true,
      proxyFor: () => proxy,
    });
  const named = stringAt(cluster, "proxy-url");
  // To kubectl, socks5 means that the proxy looks up the name.
  if (named) return through(parseProxy("proxy-url", named.replace(/^socks5:/, "socks5h:")));
  const isNearby = isLoopback(server) || access.files.length === 0;
  const proxy = isNearby ? undefined : access.network?.proxyFor?.(server);
  return proxy ? firstThatWorks(through(proxy), through(undefined)) : through(undefined);
}

/**
 * The environment's proxy may be meant for git alone. So the two ways take turns until one of them has reached the
 * cluster, and that one is kept.
 */
function firstThatWorks(first: Connections, second: Connections): Connections {
  let chosen = first;
  let hasWorked = false;
  return {
    async open(request, signal) {
      const tried = chosen;
      try {
        const response = await tried.open(request, signal);
        chosen = tried;
        hasWorked = true;
        return response;
      } catch (error) {
        if (!hasWorked) chosen = tried === first ? second : first;
        throw error;
      }
    },
    close() {
      first.close();
      second.close();
    },
  };
}
