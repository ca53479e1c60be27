// Reads kubeconfig files as kubectl does, and supplies the credentials for each request.

import { readFileSync } from "node:fs";
import type { Agent } from "node:http";
import type { RequestOptions } from "node:https";
import { dirname, resolve } from "node:path";
// We use only KubeConfig from the client library, because its typed models silently drop fields that they do not know.
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { parse } from "yaml";
import { codeOf, messageOf, OperationalError } from "../../lib/errors.ts";
import { isObject, type JsonObject, listAt, objectAt } from "../../lib/json.ts";
import { quote, someOf } from "../../lib/text.ts";

export interface ClusterAccess {
  /** The kubeconfig files, which are merged as kubectl merges them. Without any, the pod's service account is used. */
  files: readonly string[];
  inPod: boolean;
  context: string | undefined;
}

export interface Credentials {
  server: URL;
  /** Returns the options for a request: its headers, and an agent that keeps connections alive. */
  options(): Promise<RequestOptions>;
  /** Makes the next call of `options` fetch new credentials. */
  expire(): void;
  close(): void;
}

/** We reuse credentials for this long, because the library reruns an exec plugin whose token has no expiry. */
const REUSE_MS = 60_000;
const MOST_CONTEXTS_LISTED = 5;
/** Matches the codes of the operating system's errors, such as ENOENT and EACCES. */
const SYSTEM_ERROR_CODE = /^E[A-Z]+$/;

/** Reads the kubeconfig at once. Tokens are fetched, and exec plugins are run, only when a request needs them. */
export function loadCredentials(access: ClusterAccess): Credentials {
  const config = loadKubeConfig(access);
  const server = config.getCurrentCluster()?.server ?? "";
  if (!URL.canParse(server)) {
    throw new OperationalError(`Context ${quote(config.currentContext)} of the kubeconfig has no valid server.`);
  }
  let cached: { fetchedAt: number; options: Promise<RequestOptions> } | undefined;
  let pool: { certificates: string; agent: Agent } | undefined;

  /** We keep one agent until a certificate changes. Each new agent from the library would cost a TLS handshake. */
  function sharedAgent(options: RequestOptions): Agent {
    const certificates = `${options.ca}${options.cert}`;
    if (pool?.certificates !== certificates) {
      pool = { certificates, agent: Object.assign(options.agent as Agent, { keepAlive: true }) };
    }
    return pool.agent;
  }

  async function fetchOptions(): Promise<RequestOptions> {
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options).catch((cause) => {
      cached = undefined;
      // The message of a JSON error quotes the plugin's output, which holds the token.
      const reason = cause instanceof SyntaxError ? "the exec plugin's output is not JSON" : messageOf(cause);
      const message = `Cannot get credentials for context ${quote(config.currentContext)}: ${reason}`;
      throw new OperationalError(message, { cause });
    });
    const agent = sharedAgent(options);
    const headers = Object.entries(options.headers ?? {}).map(([name, value]) => [name, String(value).trim()]);
    return { ...options, headers: Object.fromEntries(headers), agent };
  }

  return {
    server: new URL(server),
    options() {
      if (!cached || Date.now() - cached.fetchedAt > REUSE_MS) {
        cached = { fetchedAt: Date.now(), options: fetchOptions() };
      }
      return cached.options;
    },
    expire() {
      cached = undefined;
    },
    close() {
      pool?.agent.destroy();
    },
  };
}

function loadKubeConfig({ files, inPod, context }: ClusterAccess): KubeConfig {
  const config = new KubeConfig();
  if (files.length > 0) {
    // The library's own merge throws when a name is repeated. In kubectl the first entry wins, and the library's
    // lookups also take the first match, so it is enough to join the lists.
    const parts = files.map(readKubeConfig);
    config.loadFromOptions({
      clusters: parts.flatMap((part) => part.clusters),
      users: parts.flatMap((part) => part.users),
      contexts: parts.flatMap((part) => part.contexts),
      currentContext: parts.find((part) => part.currentContext)?.currentContext ?? "",
    });
  } else if (inPod) {
    config.loadFromCluster();
  } else {
    throw new OperationalError(
      "No kubeconfig found. Give --kubeconfig, set KUBECONFIG, or use --directory to try without a cluster.",
    );
  }
  selectContext(config, context ?? config.currentContext);
  return config;
}

function selectContext(config: KubeConfig, name: string): void {
  if (!config.getContextObject(name)) {
    const missing = name ? `context ${quote(name)}` : "current context";
    const names = config.contexts.map((context) => context.name);
    const known = someOf(names, MOST_CONTEXTS_LISTED) || "none";
    throw new OperationalError(`The kubeconfig has no ${missing}. Its contexts: ${known}.`);
  }
  config.setCurrentContext(name);
}

function readKubeConfig(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const content = parse(readFileSync(file, "utf8"), { logLevel: "error" }) ?? {};
    for (const entry of listAt(content, "users")) {
      adaptUser(objectAt(entry, "user"), dirname(file));
    }
    config.loadFromString(JSON.stringify(content));
    config.makePathsAbsolute(dirname(file));
    return config;
  } catch (cause) {
    // The message of a parser error quotes the file, which holds tokens. Only a file system error is safe to show.
    const isSystemError = SYSTEM_ERROR_CODE.test(String(codeOf(cause)));
    const reason = isSystemError ? messageOf(cause) : "it is not a valid kubeconfig";
    throw new OperationalError(`Cannot read the kubeconfig ${file}: ${reason}.`, { cause });
  }
}

/**
 * Rewrites, in place, two settings that kubectl understands and the library does not: `tokenFile`, and the path of an
 * exec plugin that is relative to the kubeconfig's folder.
 */
function adaptUser(user: JsonObject, folder: string): void {
  if (typeof user.tokenFile === "string") {
    user["auth-provider"] = { name: "tokenFile", config: { tokenFile: resolve(folder, user.tokenFile) } };
  }
  if (isObject(user.exec) && String(user.exec.command).includes("/")) {
    user.exec.command = resolve(folder, String(user.exec.command));
  }
}
