// `fleetwright completion`: prints a shell's script. The script asks the command itself, so it cannot go stale.

import type { Command } from "commander";
import { listAt, parseJson, stringAt } from "../../lib/json.ts";
import { shortNamer } from "../../model/short-names.ts";
import { fetchedStatusTexts } from "../../source/checkout.ts";
import { type Context, EXIT, type ExitCode } from "../context.ts";
import type { SHELLS } from "../flags.ts";
import { type KnownNames, suggest } from "../suggestions.ts";

/** Each script reads lines of a value, a tab and a description, and never evaluates them. With none, it offers files. */
const SCRIPTS: Record<(typeof SHELLS)[number], string> = {
  bash: `_fleetwright() {
  local value description
  COMPREPLY=()
  while IFS=$'\\t' read -r value description; do
    COMPREPLY+=("$value")
  done < <(fleetwright __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _fleetwright fleetwright`,
  zsh: `#compdef fleetwright
_fleetwright() {
  local value description
  local -a found
  fleetwright __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null | while IFS=$'\\t' read -r value description; do
    found+=("$value\${description:+:$description}")
  done
  if (( $#found )); then _describe fleetwright found; else _files; fi
}
if [[ $funcstack[1] == _fleetwright ]]; then _fleetwright; else compdef _fleetwright fleetwright; fi`,
  fish: `function __fleetwright_complete
    set -l current (commandline -ct)
    set -l found (fleetwright __complete -- (commandline -opc)[2..] "$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete -c fleetwright -f -a '(__fleetwright_complete)'`,
};

/** A shell puts a suggestion on the command line as it is, so a name with any other character is not offered. */
const PLAIN_NAME = /^\w[\w./-]*$/;

export function completion(shell: keyof typeof SCRIPTS, context: Context): ExitCode {
  context.print([SCRIPTS[shell]]);
  return EXIT.fine;
}

/** `words` follow the program's name. The last is the one being typed, and may be empty. */
export async function complete(program: Command, words: readonly string[], context: Context): Promise<ExitCode> {
  const suggestions = await suggest(program, words, () => namesInCheckout(context));
  context.print(suggestions.map(({ value, description }) => `${value}\t${description}`));
  return EXIT.fine;
}

/** A Tab must not wait for the network, so the names are those that `git fetch` last brought. */
async function namesInCheckout({ env }: Context): Promise<KnownNames> {
  const texts = await fetchedStatusTexts(".", env.FLEETWRIGHT_STATUS_BRANCH || "fleet-status");
  const statuses = texts.map((text) => parseJson(text));
  const targets = statuses.flatMap((status) => stringAt(status, "target") ?? []);
  const ids = statuses.flatMap((status) => listAt(status, "units")).flatMap((unit) => stringAt(unit, "name") ?? []);
  const plain = (names: readonly string[]) => [...new Set(names)].filter((name) => PLAIN_NAME.test(name));
  return { targets: plain(targets), units: plain(ids.map(shortNamer(ids))) };
}
