// Runs the kustomize program on a copy of a build's inputs, and explains a failure without showing secrets.

import { join } from "node:path";
import { runProgram, withFiles } from "../../lib/io/exec.ts";
import { shellWord, shorten } from "../../lib/text.ts";
import type { FileContents } from "../../model/document.ts";
import { finding, startOf } from "../../model/finding.ts";
import { MAX_FILE_BYTES } from "../../model/snapshot.ts";
import type { Kustomization } from "./inputs.ts";
import { KUSTOMIZATION } from "./rules.ts";

const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 4 * MAX_FILE_BYTES;
const MAX_OUTPUT_MIB = MAX_OUTPUT_BYTES / (1024 * 1024);
const LONGEST_MESSAGE = 600;

/** These parts of kustomize's messages name an object at most, and cannot quote a value. */
const SAFE_MESSAGES = [
  /no matches for Id [\w./[\]-]+/,
  /already registered id: [\w./[\]-]+/,
  /no resource matches strategic merge patch "[\w./[\]-]+"/,
  /kustomization\.yaml is empty/,
  /cycle detected/,
];
const ANY_SAFE_MESSAGE = new RegExp(SAFE_MESSAGES.map(({ source }) => source).join("|"));

/**
 * Returns the YAML that kustomize prints, or file contents that hold only a finding about its failure.
 * kustomize sees only a copy of its inputs, and git may fetch nothing for it. It starts outside that copy, in which a
 * version manager could find a file that chooses the program.
 */
export async function runKustomize(
  { file, folder }: Kustomization,
  files: ReadonlyMap<string, Uint8Array | string>,
  command: readonly string[] | undefined,
  hasSecrets: boolean,
): Promise<string | FileContents> {
  const [program, ...args] = command ?? [];
  if (!program) {
    const message = "neither kustomize nor kubectl is installed, so this cannot be built";
    const fix = "Install one of them, or list the folder under spec.exclude.";
    return failedBuild(file, { message, fix, isProvisional: true });
  }
  const copies = [...files].map(([path, content]) => [`repo/${path}`, content] as const);
  return withFiles(copies, async (home) => {
    const { code, stdout, stderr } = await runProgram(program, [...args, join(home, "repo", folder)], {
      cwd: home,
      env: { HOME: home, PATH: "", GIT_ALLOW_PROTOCOL: "none" },
      timeout: TIMEOUT_MS,
      maxBuffer: MAX_OUTPUT_BYTES,
    });
    if (code === 0) return String(stdout);
    const fix = `Run kustomize build ${shellWord(folder)} to see all of it.`;
    if (typeof code !== "number") {
      const message = `the build was stopped: it may take ${TIMEOUT_MS / 1000} s and print ${MAX_OUTPUT_MIB} MiB`;
      return failedBuild(file, { message, fix, isProvisional: true });
    }
    const cause = showablePart(errorMessageIn(stderr, home), hasSecrets);
    return failedBuild(file, { message: `the build failed: ${cause}`, fix, isProvisional: false });
  });
}

/** A failure is provisional if another attempt with the same inputs may succeed. */
function failedBuild(file: string, failure: { message: string; fix: string; isProvisional: boolean }): FileContents {
  const { message, fix, isProvisional } = failure;
  const findings = [finding(KUSTOMIZATION, { at: startOf(file), message, fix })];
  return { documents: [], findings, partial: true, isProvisional };
}

/** Returns kustomize's error on one line, without the warnings before it and without the temporary folder's name. */
function errorMessageIn(stderr: string, home: string): string {
  const start = Math.max(0, stderr.search(/^error:/im));
  return stderr
    .slice(start)
    .replace(/^error: /i, "")
    .replaceAll(`${home}/repo/`, "")
    .replace(/\s+/g, " ")
    .trim();
}

function showablePart(message: string, hasSecrets: boolean): string {
  const safePart = ANY_SAFE_MESSAGE.exec(message)?.[0];
  if (safePart) return safePart;
  if (hasSecrets) return "its message is not shown, as it may quote a secret";
  return shorten(message, LONGEST_MESSAGE);
}
