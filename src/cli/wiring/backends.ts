// Connects each target to its back end, with the credentials that the flags and the environment give.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { BACKENDS } from "../../backends/index.ts";
import type { ClusterAccess } from "../../backends/kubernetes/credentials.ts";
import type { SecretKubeconfig } from "../../backends/kubernetes/secret-kubeconfig.ts";
import { configuredTargets, type ResolvedTarget, type TargetSet } from "../../controller/target-set.ts";
import { remember } from "../../lib/collections.ts";
import { sha256 } from "../../lib/digest.ts";
import { OperationalError } from "../../lib/errors.ts";
import { backendNamed } from "../../manifest/fleet-config.ts";
import type { Backend, OnLiveChange, RequestHooks } from "../../model/backend.ts";
import type { Parent, TargetConfig } from "../../model/fleet.ts";
import { namesOf } from "../../model/fleet.ts";
import { combineTraits } from "../../model/traits.ts";
import { PROVIDERS } from "../../providers/index.ts";
import type { Context } from "../context.ts";
import type { ClusterFlags } from "../flags.ts";
import { networkIn } from "./network.ts";
import { createObjectReader, findKubeconfig, type ReadObject } from "./workload-access.ts";

/** What the daemon does around each request to any target. */
export interface Hooks extends Pick<RequestHooks, "beforeWrite"> {
  onRequest(target: string, method: string, status: number): void;
}

type BackendFlags = ClusterFlags & { interval?: number };

interface Opening {
  config: TargetConfig;
  flags: BackendFlags;
  context: Context;
  hooks: RequestHooks | undefined;
  onChange: OnLiveChange | undefined;
}

/** How often `sync --wait` asks a back end that cannot be watched. */
const WAITING_POLL_MS = 5000;

/** One for each of BACKENDS. Each imports its client when it is first used, so that others never pay for loading it. */
export const OPENERS: Readonly<Record<string, (opening: Opening) => Promise<Backend>>> = {
  async kubernetes({ config, flags, context, hooks, onChange }) {
    const { openKubernetesBackend } = await import("../../backends/kubernetes/index.ts");
    return openKubernetesBackend({ access: clusterAccess(flags, config, context), onChange, hooks });
  },
  async tmc({ config, flags, context, hooks, onChange }) {
    const { openTmcBackend } = await import("../../backends/tmc/index.ts");
    const { tmcAccess } = await import("./tmc.ts");
    const pollMs = flags.interval ?? WAITING_POLL_MS;
    return openTmcBackend({ access: tmcAccess(context, hooks), name: config.name, onChange, pollMs });
  },
};

export function openerOf(backend: string): (opening: Opening) => Promise<Backend> {
  const open = OPENERS[backend];
  if (!open) throw new Error(`the back end ${backend} has no entry in OPENERS`);
  return open;
}

async function openDirectory({ config, flags, onChange }: Opening): Promise<Backend> {
  const { openDirectoryBackend } = await import("../../backends/directory/index.ts");
  const folderOf = (name: string) => resolve(flags.directory ?? "", name);
  // A renamed target goes on with the folder that it has.
  const name = namesOf(config).find((each) => existsSync(folderOf(each))) ?? config.name;
  return openDirectoryBackend(folderOf(name), onChange);
}

export function targetSetFor(flags: BackendFlags, context: Context, shared?: Hooks): TargetSet {
  const readers = new Map<string, ReadObject>();

  function hooksOf({ name }: TargetConfig): RequestHooks | undefined {
    return (
      shared && {
        beforeWrite: shared.beforeWrite,
        onRequest: (method, status) => shared.onRequest(name, method, status),
      }
    );
  }

  function resolveTarget(config: TargetConfig): ResolvedTarget {
    const backend = backendNamed(BACKENDS, config.backend);
    const open = flags.directory ? openDirectory : openerOf(backend.name);
    return {
      config,
      connectionKey: `${backend.name} ${backend.connectionKey(config)}`,
      open: (onChange) => open({ config, flags, context, hooks: hooksOf(config), onChange }),
    };
  }

  return configuredTargets((config, parentConfig) => {
    if (!config.parent || !parentConfig || flags.directory) return resolveTarget(config);
    const { connectionKey, open } = resolveTarget(parentConfig);
    const read = remember(readers, `${parentConfig.name} ${connectionKey}`, () =>
      createObjectReader(() => open(undefined)),
    );
    return {
      config,
      connectionKey: JSON.stringify([connectionKey, config.parent.cluster, config.parent.secret]),
      ...throughParent(config.parent, read, { flags, context, hooks: hooksOf(config) }),
    };
  }, flags.target);
}

/** Reaches a workload cluster with the kubeconfig that its management cluster has. */
function throughParent(
  parent: Parent,
  read: ReadObject,
  { flags, context, hooks }: Pick<Opening, "flags" | "context" | "hooks">,
): Pick<ResolvedTarget, "open" | "access"> {
  const networks = flags.allowNetwork ?? [];
  let latest: SecretKubeconfig | undefined;
  return {
    async access(signal) {
      const { readSecretKubeconfig } = await import("../../backends/kubernetes/secret-kubeconfig.ts");
      const { whyHostNotAllowed } = await import("../../backends/kubernetes/allowed-networks.ts");
      const found = await findKubeconfig(parent, read, combineTraits(PROVIDERS), signal);
      latest = undefined;
      if ("missing" in found) return { state: "missing", reason: found.missing };
      const kubeconfig = readSecretKubeconfig(found.text);
      if (typeof kubeconfig === "string")
        return { state: "refused", reason: `The kubeconfig in ${found.id} ${kubeconfig}.` };
      for (const secret of kubeconfig.secrets) context.redactor.learn(secret);
      const forbidden = whyHostNotAllowed(kubeconfig.server, networks);
      if (forbidden) return { state: "refused", reason: `The cluster is not contacted: ${forbidden}.` };
      latest = kubeconfig;
      return { state: "found", key: sha256(found.text) };
    },
    async open(onChange) {
      const { credentialsFrom } = await import("../../backends/kubernetes/secret-kubeconfig.ts");
      const { openKubernetesBackend } = await import("../../backends/kubernetes/index.ts");
      if (!latest) throw new OperationalError("The cluster has no kubeconfig that can be used.");
      return openKubernetesBackend({ access: credentialsFrom(latest, networks), onChange, hooks });
    },
  };
}

/** The context that a target names wins over `--context`. */
export function clusterAccess(
  flags: Pick<ClusterFlags, "kubeconfig" | "context" | "target">,
  target: Pick<TargetConfig, "context" | "declared">,
  context: Context,
): ClusterAccess {
  const { env } = context;
  const usualFiles = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), ".kube", "config")];
  const files = flags.kubeconfig ? [flags.kubeconfig] : usualFiles.filter((file) => existsSync(file));
  // If KUBECONFIG is set and names no file, we must not fall back to the cluster that we run in.
  const inPod = Boolean(env.KUBERNETES_SERVICE_HOST) && !env.KUBECONFIG;
  // `--follow` only guesses a context. Whoever picks one such target may say where it is, or run inside it.
  const isOverruled =
    !target.declared && flags.target.length === 1 && (Boolean(flags.context) || (inPod && files.length === 0));
  return {
    files,
    inPod,
    context: (isOverruled ? undefined : target.context) ?? (flags.context || undefined),
    network: networkIn(env),
    onSecret: context.redactor.learn,
    plugins: { env, isInteractive: context.isInteractive, tell: context.complain },
  };
}
