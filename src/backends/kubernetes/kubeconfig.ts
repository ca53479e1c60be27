import { readFileSync } from "node:fs";
import type { Agent } from "node:http";
import type { RequestOptions } from "node:https";
import { dirname, resolve } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { parse } from "yaml";
import { codeOf, messageOf, OperationalError } from "../../lib/errors.ts";
import { isObject, listAt, objectAt } from "../../lib/json.ts";
import { quote, someOf } from "../../lib/text.ts";

// Only KubeConfig is taken from the client library: its typed models silently drop fields that they do not know.

export interface ClusterAccess {
  /** Merged as kubectl merges them. None means the pod's service account. */
  files: readonly string[];
  inPod: boolean;
  context: string | undefined;
}

export interface Credentials {
  server: URL;
  /** Headers and a kept-alive agent. */
  options(): Promise<RequestOptions>;
  /** Makes the next call fetch new credentials. */
  expire(): void;
  close(): void;
}

/** The library runs an exec plugin on every call if its token has no expiry. */
const REUSE_MS = 60_000;

export function loadCredentials(access: ClusterAccess): Credentials {
  const config = loadKubeConfig(access);
  const server = config.getCurrentCluster()?.server ?? "";
  if (!URL.canParse(server))
    throw new OperationalError(`Context ${quote(config.currentContext)} of the kubeconfig has no valid server.`);
  let current: { at: number; options: Promise<RequestOptions> } | undefined;
  let pool: { identity: string; agent: Agent } | undefined;

  async function obtain(): Promise<RequestOptions> {
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options).catch((cause) => {
      current = undefined;
      // A JSON error quotes the plugin's output, which holds the token.
      const why = cause instanceof SyntaxError ? "the exec plugin's output is not JSON" : messageOf(cause);
      throw new OperationalError(`Cannot get credentials for context ${quote(config.currentContext)}: ${why}`, {
        cause,
      });
    });
    // The library makes a new agent each time, which would mean a TLS handshake per request.
    const identity = `${options.ca}${options.cert}`;
    if (pool?.identity !== identity)
      pool = { identity, agent: Object.assign(options.agent as Agent, { keepAlive: true }) };
    const headers = Object.entries(options.headers ?? {}).map(([name, value]) => [name, String(value).trim()]);
    return { ...options, headers: Object.fromEntries(headers), agent: pool.agent };
  }

  return {
    server: new URL(server),
    options() {
      if (!current || Date.now() - current.at > REUSE_MS) current = { at: Date.now(), options: obtain() };
      return current.options;
    },
    expire() {
      current = undefined;
    },
    close: () => pool?.agent.destroy(),
  };
}

function loadKubeConfig({ files, inPod, context }: ClusterAccess): KubeConfig {
  const config = new KubeConfig();
  if (files.length > 0) {
    // The library's own merge throws on a repeated name. In kubectl the first wins, as it does in these lookups.
    const parts = files.map(readKubeConfig);
    config.loadFromOptions({
      clusters: parts.flatMap((part) => part.clusters),
      users: parts.flatMap((part) => part.users),
      contexts: parts.flatMap((part) => part.contexts),
      currentContext: parts.map((part) => part.currentContext).find(Boolean) ?? "",
    });
  } else if (inPod) config.loadFromCluster();
  else
    throw new OperationalError(
      "No kubeconfig found. Give --kubeconfig, set KUBECONFIG, or use --directory to try without a cluster.",
    );

  const name = context ?? config.currentContext;
  if (!config.getContextObject(name)) {
    const known =
      someOf(
        config.contexts.map((each) => each.name),
        5,
      ) || "none";
    throw new OperationalError(
      `The kubeconfig has no ${name ? `context ${quote(name)}` : "current context"}. Its contexts: ${known}.`,
    );
  }
  config.setCurrentContext(name);
  return config;
}

function readKubeConfig(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const content = parse(readFileSync(file, "utf8"), { logLevel: "error" }) ?? {};
    for (const entry of listAt(content, "users")) respellUser(objectAt(entry, "user"), dirname(file));
    config.loadFromString(JSON.stringify(content));
    config.makePathsAbsolute(dirname(file));
    return config;
  } catch (cause) {
    // A parser's message quotes the file, tokens and all.
    const isOfFile = /^E[A-Z]+$/.test(String(codeOf(cause)));
    throw new OperationalError(
      `Cannot read the kubeconfig ${file}: ${isOfFile ? messageOf(cause) : "it is not a valid kubeconfig"}.`,
      { cause },
    );
  }
}

/** The library misses two things that kubectl does: `tokenFile`, and plugin paths relative to the kubeconfig. */
function respellUser(user: ReturnType<typeof objectAt>, folder: string): void {
  if (typeof user.tokenFile === "string") {
    user["auth-provider"] = { name: "tokenFile", config: { tokenFile: resolve(folder, user.tokenFile) } };
  }
  if (isObject(user.exec) && String(user.exec.command).includes("/"))
    user.exec.command = resolve(folder, String(user.exec.command));
}
