// `fleetwright render`: prints the objects that would be applied, or says what became of each file.

import { selectedIn } from "../../controller/target-set.ts";
import type { DesiredFleet, DesiredTarget } from "../../desired/fleet.ts";
import { withMembers } from "../../desired/units.ts";
import { maskFields } from "../../lib/json-pointer.ts";
import { withoutSecrets } from "../../lib/kube/secrecy.ts";
import { isError } from "../../model/finding.ts";
import type { Traits } from "../../model/traits.ts";
import { printableYaml } from "../../report/printable-yaml.ts";
import { printable } from "../../report/terminal.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { type Context, EXIT, type ExitCode } from "../context.ts";
import type { TargetFlag } from "../flags.ts";
import { loaderFor } from "../wiring/loader.ts";
import { describeFiles } from "./render-list.ts";

const WIDEST_PATH_COLUMN = 60;

export async function render(
  folder: string,
  flags: TargetFlag & { list?: boolean },
  context: Context,
): Promise<ExitCode> {
  const loader = loaderFor(context, { reuse: false });
  const desired = await loader.load(await readWorkingTree(folder));
  const targets = selectedIn(desired, flags.target);
  // Broken settings give no targets, and their errors must be shown all the same.
  const errors = new Set((desired.fleet ? targets : [desired]).flatMap(({ findings }) => findings.filter(isError)));
  for (const { file, line, column, message, fix } of errors) {
    context.complain(`${file}:${line}:${column}: ${message}. ${fix}`);
  }
  for (const target of targets) {
    if (flags.list) context.print(listLines(desired, target, context));
    else if (errors.size === 0) context.print(objectLines(target, loader.traits));
  }
  return errors.size > 0 ? EXIT.problems : EXIT.fine;
}

function listLines(desired: DesiredFleet, target: DesiredTarget, { paint }: Context): string[] {
  const files = describeFiles(desired, target);
  const longestPath = files.reduce((most, { path }) => Math.max(most, path.length), 0);
  const width = Math.min(WIDEST_PATH_COLUMN, longestPath);
  return [
    paint("bold", `Target ${target.config.name}`),
    ...files.map(({ path, description }) => printable(`  ${path.padEnd(width)}  ${description}`)),
  ];
}

function objectLines({ config, units }: DesiredTarget, traits: Traits): string[] {
  return [...withMembers(units()).desired.values()].flatMap((member) => {
    const yaml = printableYaml(maskFields(withoutSecrets(member.object), traits.secretFields(member)));
    // Printing adds the last line break again.
    return ["---", printable(`# ${config.name}: ${member.file}`), yaml.slice(0, -1)];
  });
}
