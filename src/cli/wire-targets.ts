import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import type { Setup } from "../reconcile/target-runner.ts";
import type { Context } from "./context.ts";
import type { ClusterFlags } from "./flags.ts";

/** Chooses the back end. Only the one in use is loaded. */
export async function targetOpener(flags: ClusterFlags, { env }: Context): Promise<Setup["openTarget"]> {
  const { directory, kubeconfig } = flags;
  if (directory) {
    const { openDirectoryTarget } = await import("../targets/directory/index.ts");
    return ({ name }, onChange) => openDirectoryTarget(resolve(directory, name), onChange);
  }
  const { openKubernetesTarget } = await import("../targets/kubernetes/index.ts");
  return (config, onChange) => {
    const usual = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(homedir(), ".kube", "config")];
    const files = kubeconfig ? [kubeconfig] : usual.filter((file) => existsSync(file));
    // A KUBECONFIG that names no file must not send us to the cluster that we run in.
    const inPod = Boolean(env.KUBERNETES_SERVICE_HOST) && !env.KUBECONFIG;
    return openKubernetesTarget({
      access: { files, inPod, context: config.context ?? (flags.context || undefined) },
      onChange,
    });
  };
}
