import { selectedIn } from "../../controller/target-set.ts";
import { withMembers } from "../../desired/units.ts";
import { maskFields } from "../../lib/json-pointer.ts";
import { toYaml } from "../../lib/kube/yaml-text.ts";
import { isError } from "../../model/finding.ts";
import { printable } from "../../report/terminal.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { type Context, EXIT, type ExitCode } from "../context.ts";
import type { TargetFlag } from "../flags.ts";
import { loaderFor } from "../wiring/loader.ts";
import { fatesOf } from "./render-list.ts";

export async function render(
  folder: string,
  flags: TargetFlag & { list?: boolean },
  context: Context,
): Promise<ExitCode> {
  const loader = loaderFor(context, { reuse: false });
  const revision = await loader.load(await readWorkingTree(folder));
  const targets = selectedIn(revision, flags.target);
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
    const members = [...withMembers(units()).desired.values()];
    context.print(
      members.flatMap(({ object, file, encryptedFields = [] }) => [
        "---",
        printable(`# ${config.name}: ${file}`),
        toYaml(maskFields(object, loader.traits.secretFields({ object, encryptedFields }))).slice(0, -1),
      ]),
    );
  }
  return EXIT.fine;
}
