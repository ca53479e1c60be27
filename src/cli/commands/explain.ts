// `fleetwright explain`: gives one rule's reason and fix, or lists rules.

import { OperationalError } from "../../lib/errors.ts";
import { didYouMean, quote } from "../../lib/text.ts";
import { CONFIG_FILE } from "../../model/fleet.ts";
import type { Context, ExitCode } from "../context.ts";
import { EXIT } from "../context.ts";
import { allRules } from "../wiring/rules.ts";

export function explain(name: string | undefined, { print, paint }: Context): ExitCode {
  const rules = allRules();
  // A name may be a whole id, or either half of one.
  const matching = rules.filter(({ id }) => name === undefined || id === name || id.split("/").includes(name));
  const [rule] = matching;
  if (!rule) {
    const ids = rules.map(({ id }) => id);
    const advice = didYouMean(name ?? "", ids) ?? "`fleetwright explain` lists them.";
    throw new OperationalError(`There is no rule ${quote(name ?? "")}. ${advice}`);
  }
  if (matching.length > 1) {
    print(matching.map(({ id, reason }) => `${paint("bold", id)}  ${reason}`));
    return EXIT.fine;
  }
  const howToTurnOff = rule.mandatory
    ? "It cannot be turned off."
    : `To turn it off, add to ${CONFIG_FILE}:  spec: { rules: { ${rule.id}: "off" } }`;
  print([
    `${paint("bold", rule.id)} (${rule.severity})`,
    `  why  ${rule.reason}`,
    `  fix  ${rule.fix}`,
    `  ${howToTurnOff}`,
  ]);
  return EXIT.fine;
}
