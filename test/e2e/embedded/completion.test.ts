// Loads the completion scripts into real shells. zsh and fish are tested where they are installed.

import { execFileSync } from "node:child_process";
import { delimiter, dirname } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import which from "which";
import { CLI } from "../../support/cli.ts";
import { scratch, script } from "../../support/programs.ts";
import { GIT_ENV, git } from "../../support/repo.ts";
import { clusterStatus, filesOf, repoWithStatuses, targetStatus } from "../../support/statuses.ts";

/** Each prints what its shell would offer for the line in $LINE. */
const PROBES = {
  bash: `source <(fleetwright completion bash)
    read -ra COMP_WORDS <<< "\${LINE//=/ = }"
    [[ $LINE == *" " ]] && COMP_WORDS+=("")
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    $(complete -p fleetwright | sed 's/.*-F \\([^ ]*\\).*/\\1/')
    printf '%s\\n' "\${COMPREPLY[@]}"`,
  // Completion needs a terminal in zsh, so its two helpers are replaced by ones that print.
  zsh: `compdef() { completer=$1 }; _files() { : }; _describe() { print -l -- \${\${(P)2}%%:*} }
    source <(fleetwright completion zsh)
    words=("\${(@s: :)LINE}"); CURRENT=$#words; $completer`,
  fish: `fleetwright completion fish | source; complete -C "$LINE" | cut -f1`,
};

let checkout = "";
let PATH = "";
beforeAll(() => {
  const bin = dirname(script("fleetwright", `exec '${process.execPath}' '${CLI}' "$@"`));
  PATH = bin + delimiter + GIT_ENV.PATH;
  const units = ["store-01", "store-02", "store-$(date)", "store-a b", "store-*"].map((name) => clusterStatus(name));
  checkout = scratch();
  git(checkout, "clone", "--quiet", repoWithStatuses([{ files: filesOf(targetStatus({ units })) }]).origin, ".");
});

for (const [shell, probe] of Object.entries(PROBES)) {
  describe.runIf(which.sync(shell, { nothrow: true }))(shell, () => {
    function offers(line) {
      const env = { PATH, HOME: scratch(), LINE: `fleetwright ${line}` };
      return execFileSync(shell, ["-c", probe], { cwd: checkout, env, encoding: "utf8" })
        .split("\n")
        .filter(Boolean)
        .sort();
    }

    test.each([
      ["d", ["describe", "diff"]],
      ["schemas p", ["pull"]],
      ["get --target ams r", ["rollouts"]],
      ["history --s", ["--since", "--ssh-key-file", "--ssh-known-hosts", "--status-branch"]],
      ["get clusters --format ", ["json", "text"]],
      ["get clusters --target ", ["ams"]],
      ["__", []],
    ])("completes %j", (line, expected) => expect(offers(line)).toEqual(expected));

    test("completes a value after an equals sign", () => {
      expect(offers("status --format=j")).toEqual([shell === "bash" ? "json" : "--format=json"]);
    });

    test("offers the names on the fetched status branch, but none that the shell would act on", () => {
      expect(offers("describe st")).toEqual(["store-01", "store-02"]);
    });
  });
}
