// `fleetwright kubeconfig`: prints the kubeconfig that a cluster's provider has written. It is a credential.

import { readSecretKubeconfig } from "../../backends/kubernetes/secret-kubeconfig.ts";
import { selectedIn } from "../../controller/target-set.ts";
import { workloadClustersOf } from "../../desired/workload-targets.ts";
import { OperationalError } from "../../lib/errors.ts";
import { findByName } from "../../report/find-name.ts";
import { printable } from "../../report/terminal.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { type Context, EXIT, type ExitCode } from "../context.ts";
import type { ClusterFlags, StatusSourceFlags } from "../flags.ts";
import { openerOf } from "../wiring/backends.ts";
import { loadTip } from "../wiring/git.ts";
import { loaderFor } from "../wiring/loader.ts";
import { createObjectReader, findKubeconfig } from "../wiring/workload-access.ts";

export interface KubeconfigFlags extends ClusterFlags, StatusSourceFlags {
  dir: string;
  path: string;
}

export async function kubeconfig(name: string, flags: KubeconfigFlags, context: Context): Promise<ExitCode> {
  const { repo } = flags;
  const loader = loaderFor(context, { follow: flags.follow });
  const desired = repo
    ? await loadTip(loader, { ...flags, repo }, context)
    : await loader.load(await readWorkingTree(flags.dir));
  const candidates = selectedIn(desired, flags.target)
    .filter(({ config }) => !config.parent && !config.isCheckedOnly)
    .flatMap((target) =>
      workloadClustersOf(target, loader.traits).map(({ ref }) => ({
        id: ref.unit,
        target: target.config.name,
        kind: "unit" as const,
        ref,
        config: target.config,
      })),
    );
  const hint = "Run this in the config repository or give --repo, and check that the files have no errors.";
  const { ref, config } = findByName(name, candidates, hint, "Git has no cluster with a kubeconfig Secret named");

  const backend = await openerOf(config.backend)({ config, flags, context, hooks: undefined, onChange: undefined });
  const read = createObjectReader(async () => backend);
  const found = await findKubeconfig({ cluster: ref }, read, loader.traits, context.signal).finally(backend.close);
  if ("missing" in found) {
    context.complain(`${found.missing} If the cluster is still being built, try again later.`);
    return EXIT.problems;
  }
  // A kubeconfig that names a program is refused, because kubectl would run that program.
  const usable = readSecretKubeconfig(found.text);
  if (typeof usable === "string") throw new OperationalError(`The kubeconfig in ${found.id} ${usable}.`);
  context.print(found.text.trimEnd().split(/\r?\n/).map(printable));
  return EXIT.fine;
}
