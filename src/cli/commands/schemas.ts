// `fleetwright schemas pull`: saves each cluster's own schemas in the repository.

import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { readPublishedSchemas } from "../../backends/kubernetes/openapi.ts";
import { selectTargets } from "../../controller/target-set.ts";
import { OperationalError } from "../../lib/errors.ts";
import { count } from "../../lib/text.ts";
import { CONFIG_FILE, PULLED_SCHEMAS } from "../../model/fleet.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { pulledFiles } from "../../validate/pulled.ts";
import type { Context, ExitCode } from "../context.ts";
import { EXIT, save } from "../context.ts";
import type { ClusterFlags } from "../flags.ts";
import { clusterAccess } from "../wiring/backends.ts";
import { loaderFor } from "../wiring/loader.ts";

export async function pullSchemas(folder: string, flags: ClusterFlags, context: Context): Promise<ExitCode> {
  const { fleet } = await loaderFor(context, { reuse: false, follow: flags.follow }).load(
    await readWorkingTree(folder),
  );
  if (!fleet)
    throw new OperationalError(`${CONFIG_FILE} has errors, so the targets are unknown. Run fleetwright validate.`);
  for (const target of selectTargets(fleet, flags.target).filter(({ backend }) => backend === "kubernetes")) {
    const published = await readPublishedSchemas(clusterAccess(flags, target, context), context.signal);
    const path = PULLED_SCHEMAS + target.name;
    refuseLinks(folder, path);
    const files = pulledFiles(published);
    save(() => {
      rmSync(join(folder, path), { recursive: true, force: true });
      mkdirSync(join(folder, path), { recursive: true });
      for (const [name, text] of files) writeFileSync(join(folder, path, basename(name)), text);
    });
    context.print([
      context.paint(
        undefined,
        `${target.name}: saved the kinds of Kubernetes ${published.version} and ${count(published.crds.length, "CRD")} in ${path}. Commit them.`,
      ),
    ]);
  }
  return EXIT.fine;
}

/** The folder is replaced whole, so a link that a pull request has added must not lead us elsewhere. */
function refuseLinks(folder: string, path: string): void {
  for (let part = path; part !== "."; part = posix.dirname(part)) {
    const isLink = lstatSync(join(folder, part), { throwIfNoEntry: false })?.isSymbolicLink();
    if (isLink) throw new OperationalError(`${part} is a symbolic link. Make it a folder.`);
  }
}
