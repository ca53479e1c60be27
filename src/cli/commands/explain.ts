import { OperationalError } from "../../lib/errors.ts";
import { didYouMean, quote } from "../../lib/text.ts";
import { CONFIG_FILE } from "../../model/fleet.ts";
import { PROVIDERS } from "../../providers/index.ts";
import type { Context, ExitCode } from "../context.ts";
import { EXIT } from "../context.ts";
import { allRules } from "../wiring/rules.ts";

export function explain(name: string | undefined, { print, paint }: Context): ExitCode {
  const rules = allRules(PROVIDERS);
  const matching = rules.filter(({ id }) => name === undefined || id === name || id.split("/").includes(name));
  const [rule] = matching;
  if (!rule)
    throw new OperationalError(
      `There is no rule ${quote(name ?? "")}. ${
        didYouMean(
          name ?? "",
          rules.map(({ id }) => id),
        ) ?? "`fleetwright explain` lists them."
      }`,
    );
  if (matching.length > 1) print(matching.map(({ id, reason }) => `${paint("bold", id)}  ${reason}`));
  else
    print([
      `${paint("bold", rule.id)} (${rule.severity})`,
      `  why  ${rule.reason}`,
      `  fix  ${rule.fix}`,
      rule.mandatory
        ? "  It cannot be turned off."
        : `  To turn it off, add to ${CONFIG_FILE}:  spec: { rules: { ${rule.id}: "off" } }`,
    ]);
  return EXIT.fine;
}
