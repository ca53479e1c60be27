// Signs the commits of the status branch with an SSH or PGP key.

import { OperationalError } from "../lib/errors.ts";
import { type ProgramResult, runProgram, withFiles } from "../lib/io/exec.ts";

const TIMEOUT_MS = 20_000;

/** `keyText` is the content of `keyFile`. Nobody can be asked for a passphrase. */
export async function signCommit(payload: string, keyFile: string, keyText: string): Promise<string> {
  const isPgp = keyText.includes("BEGIN PGP PRIVATE KEY BLOCK");
  const { code, stdout, stderr } = await (isPgp ? signWithPgp(payload, keyFile) : signWithSsh(payload, keyFile));
  if (code === 0) return String(stdout).trimEnd();
  const program = isPgp ? "gpg" : "ssh-keygen";
  const reason = code === "missing" ? `${program} is not installed` : stderr.trim().split("\n").at(-1);
  throw new OperationalError(
    `Cannot sign the status commit: ${reason}. --status-signing-key must be a private SSH or PGP key without a passphrase.`,
  );
}

function signWithSsh(input: string, keyFile: string): Promise<ProgramResult> {
  return runProgram("ssh-keygen", ["-Y", "sign", "-n", "git", "-P", "", "-f", keyFile], { input, timeout: TIMEOUT_MS });
}

/** gpg signs only from a keyring. Its agent ends by itself once that folder is removed. */
function signWithPgp(input: string, keyFile: string): Promise<ProgramResult> {
  return withFiles([], async (home) => {
    const options = ["--homedir", home, "--batch", "--no-options", "--disable-dirmngr", "--pinentry-mode", "error"];
    const imported = await runProgram("gpg", [...options, "--import", "--", keyFile], { timeout: TIMEOUT_MS });
    if (imported.code !== 0) return imported;
    return runProgram("gpg", [...options, "--armor", "--detach-sign"], { input, timeout: TIMEOUT_MS });
  });
}
