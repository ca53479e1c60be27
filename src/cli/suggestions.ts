// Works out what may come next on a command line, from the program's own commands, flags and choices.

import type { Command, Option } from "commander";

export interface Suggestion {
  value: string;
  description: string;
}

export interface KnownNames {
  targets: readonly string[];
  units: readonly string[];
}

type LookUpNames = () => Promise<KnownNames>;

interface Position {
  command: Command;
  /** How many of the command's arguments have been given. */
  argumentCount: number;
  /** The flag whose value comes next. */
  option: Option | undefined;
}

/** The last of `words` is the one being typed. An empty result leaves the choice to the shell, which offers files. */
export async function suggest(program: Command, words: readonly string[], names: LookUpNames): Promise<Suggestion[]> {
  // bash splits `--format=json` into three words. The other shells keep it as one.
  const typed = words.at(-1) === "=" ? "" : (words.at(-1) ?? "");
  const earlier = words.slice(0, -1).filter((word) => word !== "=");
  const flag = /^--[\w-]+(?==)/.exec(typed)?.[0];
  const position = positionAfter(program, flag ? [...earlier, flag] : earlier);
  const prefix = flag ? `${flag}=` : "";
  const offers = await offersAt(position, typed, names);
  return offers
    .map((offer) => ({ ...offer, value: prefix + offer.value }))
    .filter(({ value }) => value.startsWith(typed));
}

function positionAfter(program: Command, words: readonly string[]): Position {
  let position: Position = { command: program, argumentCount: 0, option: undefined };
  for (const word of words) position = advance(position, word);
  return position;
}

function advance(position: Position, word: string): Position {
  const { command, argumentCount, option } = position;
  // A flag whose value is optional may be followed by another flag.
  const isValue = option !== undefined && (option.required || !word.startsWith("-"));
  if (isValue) return { ...position, option: undefined };
  if (word.startsWith("-")) {
    return {
      ...position,
      option: command.options.find((each) => each.long === word && (each.required || each.optional)),
    };
  }
  if (word === "help" && command.commands.length > 0) return position;
  const subcommand = command.commands.find((each) => each.name() === word);
  return subcommand ? { ...position, command: subcommand } : { ...position, argumentCount: argumentCount + 1 };
}

async function offersAt(
  { command, argumentCount, option }: Position,
  typed: string,
  names: LookUpNames,
): Promise<Suggestion[]> {
  const help = command.createHelp();
  if (option && (option.required || !typed.startsWith("-"))) {
    return plain(option.long === "--target" ? (await names()).targets : (option.argChoices ?? []));
  }
  if (typed.startsWith("-")) {
    return help
      .visibleOptions(command)
      .flatMap(({ long, description }) => (long ? [{ value: long, description }] : []));
  }
  if (command.commands.length > 0 && argumentCount === 0) {
    return help.visibleCommands(command).map((each) => ({ value: each.name(), description: each.description() }));
  }
  const argument = command.registeredArguments[argumentCount];
  if (argument?.name() !== "name") return plain(argument?.argChoices ?? []);
  const { targets, units } = await names();
  return plain([...targets, ...units]);
}

function plain(values: readonly string[]): Suggestion[] {
  return values.map((value) => ({ value, description: "" }));
}
