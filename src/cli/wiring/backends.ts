import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import type { ClusterAccess } from "../../backends/kubernetes/kubeconfig.ts";
import { openTmcBackend } from "../../backends/tmc/index.ts";
import type { RequestHooks } from "../../model/backend.ts";
import type { Dependencies } from "../../reconcile/reconciler.ts";
import type { Context } from "../context.ts";
import type { ClusterFlags } from "../flags.ts";
import { tmcAccess } from "./tmc.ts";

export interface Hooks extends Pick<RequestHooks, "beforeWrite"> {
  onRequest(target: string, method: string, status: number): void;
}

/** How often `sync --wait` asks a back end that cannot be watched. */
const WAITING_POLL_MS = 5000;

/** Chooses the back end. The Kubernetes client is loaded only if it may be used. */
export async function targetOpener(
  flags: ClusterFlags & { interval?: number },
  context: Context,
  hooks?: Hooks,
): Promise<Dependencies["openTarget"]> {
  const { directory } = flags;
  if (directory) {
    const { openDirectoryBackend } = await import("../../backends/directory/index.ts");
    return ({ name }, onChange) => openDirectoryBackend(resolve(directory, name), onChange);
  }
  const { openKubernetesBackend } = await import("../../backends/kubernetes/index.ts");
  return (config, onChange) => {
    const own = hooks && { beforeWrite: hooks.beforeWrite, onRequest: hooks.onRequest.bind(undefined, config.name) };
    if (config.backend === "tmc")
      return openTmcBackend({
        access: tmcAccess(context, own),
        name: config.name,
        onChange,
        pollMs: flags.interval ?? WAITING_POLL_MS,
      });
    return openKubernetesBackend({ access: clusterAccess(flags, config.context, context), onChange, hooks: own });
  };
}

export function clusterAccess(
  flags: Pick<ClusterFlags, "kubeconfig" | "context">,
  named: string | undefined,
  { env }: Context,
): ClusterAccess {
  const usual = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), ".kube", "config")];
  const files = flags.kubeconfig ? [flags.kubeconfig] : usual.filter((file) => existsSync(file));
  // A KUBECONFIG that names no file must not send us to the cluster that we run in.
  const inPod = Boolean(env.KUBERNETES_SERVICE_HOST) && !env.KUBECONFIG;
  return { files, inPod, context: named ?? (flags.context || undefined) };
}
