// Lets environment variables stand in for flags.

import type { Command, Option } from "commander";
import { OperationalError } from "../../lib/errors.ts";
import type { Context } from "../context.ts";

/** `--status-branch` may be given as FLEETWRIGHT_STATUS_BRANCH. A flag wins over its variable. */
export function withVariables(options: readonly Option[]): Option[] {
  return options.map((option) => option.env(`FLEETWRIGHT_${option.name().toUpperCase().replaceAll("-", "_")}`));
}

/** Commander takes a switch for on whenever its variable exists, so FLEETWRIGHT_ADOPT=false would adopt. */
export function readSwitchVariables(command: Command, { env }: Context): void {
  for (const option of command.options) {
    if (!option.isBoolean() || command.getOptionValueSource(option.attributeName()) !== "env") continue;
    const value = env[option.envVar ?? ""] ?? "";
    if (!/^(?:true|false|1|0|)$/i.test(value)) throw new OperationalError(`${option.envVar} must be true or false.`);
    command.setOptionValue(option.attributeName(), /^(?:true|1)$/i.test(value));
  }
}
