import { maskFields } from "../model/fields.ts";
import { isError } from "../model/finding.ts";
import { toYaml } from "../model/yaml-text.ts";
import { PROVIDERS } from "../providers/index.ts";
import { fatesOf } from "../reconcile/fates.ts";
import { createEngine } from "../reconcile/revision.ts";
import { selectTargets } from "../reconcile/targets.ts";
import { printable } from "../report/terminal.ts";
import { readWorkingTree } from "../source/working-tree.ts";
import { type Context, EXIT, type ExitCode } from "./context.ts";
import type { TargetFlag } from "./flags.ts";

export async function render(
  folder: string,
  flags: TargetFlag & { list?: boolean },
  context: Context,
): Promise<ExitCode> {
  const engine = createEngine(PROVIDERS, context.packageRoot, false);
  const revision = await engine.check(await readWorkingTree(folder));
  const targets = (revision.fleet ? selectTargets(revision.fleet, flags.target) : []).flatMap(
    ({ name }) => revision.targets.get(name) ?? [],
  );
  const errors = new Set((revision.fleet ? targets : [revision]).flatMap(({ findings }) => findings.filter(isError)));
  for (const { file, line, column, message, fix } of errors)
    context.complain(`${file}:${line}:${column}: ${message}. ${fix}`);
  for (const target of flags.list ? targets : []) {
    const fates = fatesOf(revision, target);
    const width = Math.min(
      60,
      fates.reduce((most, [path]) => Math.max(most, path.length), 0),
    );
    context.print([
      context.paint("bold", `Target ${target.config.name}`),
      ...fates.map(([path, fate]) => printable(`  ${path.padEnd(width)}  ${fate}`)),
    ]);
  }
  if (errors.size > 0) return EXIT.problems;

  for (const { config, units } of flags.list ? [] : targets) {
    const members = units().flatMap((unit) => unit.members);
    context.print(
      members.flatMap(({ object, file }) => [
        "---",
        printable(`# ${config.name}: ${file}`),
        toYaml(maskFields(object, engine.traits.secretFields(object))).slice(0, -1),
      ]),
    );
  }
  return EXIT.fine;
}
