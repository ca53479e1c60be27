// `fleetwright init`: writes a starter repository, or proposes settings for one that has manifests.

import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Proposal } from "../../desired/propose.ts";
import { withEdits } from "../../edit/edited-files.ts";
import { OperationalError } from "../../lib/errors.ts";
import type { Json } from "../../lib/json.ts";
import { shellWord } from "../../lib/text.ts";
import { FLEET_TYPE } from "../../manifest/fleet-config.ts";
import { CONFIG_FILE } from "../../model/fleet.ts";
import { summaryLine } from "../../report/findings-text.ts";
import { printableYaml } from "../../report/printable-yaml.ts";
import { createPaint, printable } from "../../report/terminal.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import type { Context, ExitCode } from "../context.ts";
import { EXIT, save } from "../context.ts";
import { loaderFor } from "../wiring/loader.ts";
import { STARTERS } from "./starters.ts";

export interface InitFlags {
  provider?: keyof typeof STARTERS;
  write?: boolean;
}

/** Captures as many whole words as fit on a line of a comment. */
const COMMENT_LINE = /(\S.{0,90}|\S+)(?:\s+|$)/g;

export async function init(folder: string, flags: InitFlags, context: Context): Promise<ExitCode> {
  if (existsSync(join(folder, CONFIG_FILE)))
    throw new OperationalError(`${join(folder, CONFIG_FILE)} exists already. Run fleetwright validate.`);
  const loader = loaderFor(context);
  const snapshot = existsSync(folder) ? await readWorkingTree(folder) : new Map();
  const proposal = await loader.propose(snapshot, loader.defaultFleet);
  const isEmpty = proposal.targets.length === 0 && (await loader.load(snapshot)).counts.files === 0;
  if (isEmpty) return writeStarter(folder, flags.provider ?? "kubernetes", context);
  if (flags.provider)
    throw new OperationalError(
      `${folder} has manifests already. Leave out --provider to get settings for them, or give an empty folder.`,
    );

  // The proposal is tried on a copy of the snapshot, so that the user sees its result before anything is saved.
  const text = settingsText(proposal);
  const { findings, counts } = await loader.load(withEdits(snapshot, new Map([[CONFIG_FILE, text]])));
  if (flags.write) save(() => writeFileSync(join(folder, CONFIG_FILE), text));
  context.print([text.trimEnd()]);
  context.complain(`With these settings: ${summaryLine(findings, counts, createPaint(false))}`);
  if (findings.length > 0)
    context.complain(`\`fleetwright validate${flags.write ? "" : " --follow"}\` lists the findings.`);
  const contexts = proposal.targets.length > 1 ? " Check each context against your kubeconfig." : "";
  context.complain(
    flags.write ? `Saved as ${CONFIG_FILE}.${contexts}` : `Nothing was written. --write saves them as ${CONFIG_FILE}.`,
  );
  return EXIT.fine;
}

/** Each reason stands as a comment above what it explains. */
function settingsText({ targets, catalog }: Proposal): string {
  const indented = (text: string, indent: string) => text.trimEnd().replace(/^/gm, indent);
  const explained = (reason: string, value: Json, indent: string) =>
    indented(`${printable(reason).replace(COMMENT_LINE, "# $1\n")}${printableYaml(value)}`, indent);
  const spec = [
    ...(targets.length > 0 ? ["  targets:"] : []),
    ...targets.map(({ reason, ...target }) => explained(reason, [target], "    ")),
    ...(catalog ? [explained(catalog.reason, { catalog: catalog.paths }, "  ")] : []),
  ];
  const text = printableYaml({ ...FLEET_TYPE, metadata: { name: "default" }, spec: {} });
  return spec.length > 0 ? text.replace("spec: {}", () => ["spec:", ...spec].join("\n")) : text;
}

function writeStarter(
  folder: string,
  provider: keyof typeof STARTERS,
  { packageRoot, print, paint }: Context,
): ExitCode {
  const paths = [".github", "common/namespaces.yaml", ...STARTERS[provider]];
  const addons = paths.includes("addons") ? "\n      addons:\n        - paths: [addons]" : "";
  save(() => {
    for (const path of paths)
      cpSync(join(packageRoot, "example-repo", path), join(folder, path), { recursive: true, force: false });
    writeFileSync(
      join(folder, CONFIG_FILE),
      settingsText({ targets: [] }).replace(
        "spec: {}",
        `spec:\n  targets:\n    - name: default\n      # context: a context of your kubeconfig; without it, the current one${addons}`,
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
