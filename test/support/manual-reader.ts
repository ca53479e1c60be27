// Plays a reader of the manual, who types its commands into one shell and makes its edits.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished, vi } from "vitest";
import { CLI } from "./cli.ts";
import { isPrinted, withEdit } from "./manual-pages.ts";
import { scratch, script } from "./programs.ts";
import { GIT_ENV, writeFiles } from "./repo.ts";

/** These only read the status branch. A reader repeats them until the daemon has caught up. */
const ONLY_LOOKS = /^(fleetwright (status|get|describe|history)\b.*\n)+$/;

/** A shell in `folder`, with the built command on its PATH. It gets no settings from whoever runs the tests. */
function openShell(folder, env) {
  const home = writeFiles(scratch(), { ".gitconfig": "[user]\nname = Ana Lima\nemail = ana@example.com\n" });
  script("fleetwright", `exec "${process.execPath}" "${CLI}" "$@"`, home);
  const shell = spawn("bash", [], {
    cwd: folder,
    env: { ...GIT_ENV, PATH: home + delimiter + GIT_ENV.PATH, HOME: home, ...env },
    stdio: ["pipe", "pipe", "ignore"],
    // In a process group of its own, so that a daemon which a page has started ends with the shell.
    detached: true,
  });
  const exited = once(shell, "exit");
  onTestFinished(async () => {
    process.kill(-shell.pid, "SIGKILL");
    await exited;
  });
  const answers = createInterface({ input: shell.stdout })[Symbol.asyncIterator]();
  const outputFile = join(home, "output");
  shell.stdin.write("trap 'failures=$((failures + 1))' ERR\n");

  return async function run(commands) {
    const block = `{\n${commands}\ncode=$?\n} > "${outputFile}" 2>&1 < /dev/null`;
    shell.stdin.write(`failures=0\n${block}\nprintf '%s\\t%s\\t%s\\n' "$code" "$failures" "$PWD"\n`);
    const answer = await answers.next();
    if (answer.done) throw new Error(`The shell has ended on:\n${commands}`);
    const [code, failures, cwd] = answer.value.split("\t");
    return { code: Number(code), failures: Number(failures), cwd, printed: readFileSync(outputFile, "utf8") };
  };
}

/** `events` has a function for each `<!-- test: ... -->` in the pages. */
export function createReader({ folder = scratch(), env = {}, events = {} } = {}) {
  const run = openShell(folder, env);
  let cwd = folder;

  async function type({ script: commands, exitCode = 0, shown }) {
    const { code, failures, printed, ...result } = await run(commands);
    cwd = result.cwd;
    const transcript = `\n${commands}\nIt printed:\n${printed}`;
    if (code !== exitCode) throw new Error(`it ended with ${code}, and not with ${exitCode}:${transcript}`);
    if (failures > (code === 0 ? 0 : 1)) throw new Error(`a command before the last one failed:${transcript}`);
    if (shown !== undefined && !isPrinted(shown, printed))
      throw new Error(`the page shows other output:${transcript}\nThe page shows:\n${shown}`);
  }

  function edit({ file, lines }) {
    const path = join(cwd, file);
    writeFileSync(path, withEdit(readFileSync(path, "utf8"), lines));
  }

  function take(step) {
    if (step.type === "edit") return edit(step);
    if (step.type === "event") return events[step.name](reader);
    if (!ONLY_LOOKS.test(step.script)) return type(step);
    return vi.waitFor(() => type(step), { timeout: 20_000, interval: 1000 });
  }

  const reader = {
    path: (file) => join(cwd, file),
    run: (commands) => type({ script: commands }),
    async follow(steps) {
      for (const step of steps) {
        try {
          await take(step);
        } catch (cause) {
          throw new Error(`${step.where}: ${cause.message}`, { cause });
        }
      }
    },
  };
  return reader;
}
