// `fleetwright init`: writes a starter repository, or proposes settings for one that has manifests.

import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OperationalError } from "../../lib/errors.ts";
import { shellWord } from "../../lib/text.ts";
import { FLEET_TYPE } from "../../manifest/fleet-config.ts";
import { CONFIG_FILE } from "../../model/fleet.ts";
import type { SourceFile } from "../../model/snapshot.ts";
import { summaryLine } from "../../report/findings-text.ts";
import { printableYaml } from "../../report/printable-yaml.ts";
import { createPaint } from "../../report/terminal.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import type { Context, ExitCode } from "../context.ts";
import { EXIT, save } from "../context.ts";
import { loaderFor } from "../wiring/loader.ts";
import type { Proposal } from "./init-proposal.ts";
import { propose } from "./init-proposal.ts";
import { STARTERS } from "./starters.ts";

export interface InitFlags {
  provider?: keyof typeof STARTERS;
  write?: boolean;
}

export async function init(folder: string, flags: InitFlags, context: Context): Promise<ExitCode> {
  if (existsSync(join(folder, CONFIG_FILE)))
    throw new OperationalError(`${join(folder, CONFIG_FILE)} exists already. Run fleetwright validate.`);
  const loader = loaderFor(context);
  const desired = existsSync(folder) ? await loader.load(await readWorkingTree(folder)) : undefined;
  if (!desired?.counts.files) return writeStarter(folder, flags.provider ?? "kubernetes", context);
  if (flags.provider)
    throw new OperationalError(
      `${folder} has manifests already. Leave out --provider to get settings for them, or give an empty folder.`,
    );

  // The proposal is tried on a copy of the snapshot, so that the user sees its result before anything is saved.
  const text = settingsText(propose(desired));
  const file: SourceFile = {
    type: "file",
    realPath: CONFIG_FILE,
    contentId: () => text,
    read: async () => Buffer.from(text),
  };
  const { findings, counts } = await loader.load(new Map([...desired.snapshot, [CONFIG_FILE, file]]));
  if (flags.write) save(() => writeFileSync(join(folder, CONFIG_FILE), text));
  context.print([text.trimEnd()]);
  context.complain(`With these settings: ${summaryLine(findings, counts, createPaint(false))}`);
  context.complain(
    flags.write
      ? `Saved as ${CONFIG_FILE}. Check each context against your kubeconfig.`
      : `Nothing was written. --write saves them as ${CONFIG_FILE}.`,
  );
  return EXIT.fine;
}

function settingsText(spec: Proposal): string {
  return printableYaml({ ...FLEET_TYPE, metadata: { name: "default" }, spec });
}

function writeStarter(
  folder: string,
  provider: keyof typeof STARTERS,
  { packageRoot, print, paint }: Context,
): ExitCode {
  const paths = [".github", "common/namespaces.yaml", ...STARTERS[provider]];
  save(() => {
    for (const path of paths)
      cpSync(join(packageRoot, "example-repo", path), join(folder, path), { recursive: true, force: false });
    writeFileSync(
      join(folder, CONFIG_FILE),
      settingsText({}).replace(
        "spec: {}",
        "spec:\n  targets:\n    - name: default\n      # context: a context of your kubeconfig; without it, the current one",
      ),
    );
  });
  print([
    paint(
      undefined,
      `Wrote ${[CONFIG_FILE, ...paths].join(", ")} in ${folder}. All names and addresses are made up. Edit them, then:`,
    ),
    ...["validate", "diff"].map((command) => paint(undefined, `  fleetwright ${command} ${shellWord(folder)}`)),
  ]);
  return EXIT.fine;
}
