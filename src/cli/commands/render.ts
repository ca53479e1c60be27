// `fleetwright render`: prints the objects that would be applied, or says what became of each file.

import { selectedIn } from "../../controller/target-set.ts";
import type { DesiredFleet, DesiredTarget } from "../../desired/fleet.ts";
import { withMembers } from "../../desired/units.ts";
import { maskFields } from "../../lib/json-pointer.ts";
import { withoutSecrets } from "../../lib/kube/secrecy.ts";
import { isError } from "../../model/finding.ts";
import type { Traits } from "../../model/traits.ts";
import { followHint } from "../../report/findings-text.ts";
import { printableYaml } from "../../report/printable-yaml.ts";
import { printable } from "../../report/terminal.ts";
import { trailBranch, trailsJson } from "../../report/trails.ts";
import { treeLines } from "../../report/tree.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import type { FormatFlag, TargetFlag } from "../flags.ts";
import { loaderFor } from "../wiring/loader.ts";
import { describeFiles } from "./render-list.ts";

const WIDEST_PATH_COLUMN = 60;

export interface RenderFlags extends TargetFlag, FormatFlag {
  list?: boolean;
}

export async function render(folder: string, flags: RenderFlags, context: Context): Promise<ExitCode> {
  const loader = loaderFor(context, { reuse: false, follow: flags.follow });
  const desired = await loader.load(await readWorkingTree(folder));
  const targets = selectedIn(desired, flags.target);
  // Broken settings give no targets, and their errors must be shown all the same.
  const errors = new Set((desired.fleet ? targets : [desired]).flatMap(({ findings }) => findings.filter(isError)));
  for (const { file, line, column, message, fix } of errors) {
    context.complain(`${file}:${line}:${column}: ${message}. ${fix}`);
  }
  const shown = flags.list || errors.size === 0 ? targets : [];
  if (flags.format === "json") {
    const about = (target: DesiredTarget) =>
      flags.list
        ? { entryPoints: trailsJson(target.followed?.trails ?? []), files: describeFiles(desired, target) }
        : { objects: shownObjects(target, loader.traits).map(({ object }) => object) };
    context.print(toJson({ targets: shown.map((target) => ({ target: target.config.name, ...about(target) })) }));
  } else if (flags.list) {
    context.print([
      ...shown.flatMap((target) => listLines(desired, target, context)),
      ...followHint(desired.unfollowed),
    ]);
  } else {
    for (const target of shown) context.print(objectLines(target, loader.traits));
  }
  return errors.size > 0 ? EXIT.problems : EXIT.fine;
}

function listLines(desired: DesiredFleet, target: DesiredTarget, { paint }: Context): string[] {
  const files = describeFiles(desired, target);
  const longestPath = files.reduce((most, { path }) => Math.max(most, path.length), 0);
  const width = Math.min(WIDEST_PATH_COLUMN, longestPath);
  const { name, isCheckedOnly } = target.config;
  const trails = target.followed?.trails ?? [];
  const tree = trails
    .flatMap((trail) => treeLines(trailBranch(trail, target.config), paint))
    .map((line) => `  ${line}`);
  return [
    paint("bold", `Target ${name}`),
    ...(isCheckedOnly
      ? ["  Entry points send these objects to another cluster. They are checked, and not applied.", ""]
      : []),
    ...(tree.length > 0 ? [...tree, ""] : []),
    ...files.map(({ path, description }) => printable(`  ${path.padEnd(width)}  ${description}`)),
  ];
}

function shownObjects({ units }: DesiredTarget, traits: Traits) {
  return [...withMembers(units()).desired.values()].map((member) => ({
    file: member.file,
    object: maskFields(withoutSecrets(member.object), traits.secretFields(member)),
  }));
}

function objectLines(target: DesiredTarget, traits: Traits): string[] {
  return shownObjects(target, traits).flatMap(({ file, object }) => [
    "---",
    printable(`# ${target.config.name}: ${file}`),
    // Printing adds the last line break again.
    printableYaml(object).slice(0, -1),
  ]);
}
