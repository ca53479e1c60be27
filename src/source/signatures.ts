// Checks that a commit is signed by one of the operator's trusted SSH or PGP keys.

import { OperationalError } from "../lib/errors.ts";
import type { ProgramCall, ProgramResult } from "../lib/io/exec.ts";
import { runProgram, withFiles } from "../lib/io/exec.ts";
import { parseSshKey } from "../lib/ssh-key.ts";

export interface TrustedKeys {
  /** Each key has the form `type base64`. */
  ssh: readonly string[];
  /** Each key is an ASCII-armoured block. */
  pgp: readonly string[];
}

const PGP_KEY = /-----BEGIN PGP PUBLIC KEY BLOCK-----.*?-----END PGP PUBLIC KEY BLOCK-----/gs;
const BLANK_OR_COMMENT = /^\s*(?:#|$)/;
/** Matches the options of an allowed-signers file that change what a key is trusted for. */
const LIMITING_OPTION = /valid-(?:after|before)|cert-authority/;
/** Captures the value of a commit's `gpgsig` header. Each further line of the value starts with a space. */
const SIGNATURE_HEADER = /^gpgsig (.*\n(?: .*\n)*)/m;
/** gpg prints this status line for a good signature, but not if the key has expired or is revoked. */
const GOOD_SIGNATURE = /^\[GNUPG:\] GOODSIG /m;
const GPG_OPTIONS = ["--batch", "--no-options", "--no-autostart", "--disable-dirmngr", "--status-fd", "1"];
const TIMEOUT_MS = 20_000;

/** Parses PGP public key blocks, and SSH keys that stand one on a line as in a `.pub` or allowed-signers file. */
export function parseTrustedKeys(text: string): TrustedKeys {
  const sshLines = text
    .replace(PGP_KEY, "")
    .split("\n")
    .filter((line) => !BLANK_OR_COMMENT.test(line));
  const ssh = sshLines.map(parseTrustedSshKey);
  const pgp = text.match(PGP_KEY) ?? [];
  if (ssh.length + pgp.length === 0) throw new OperationalError("--trusted-keys holds no key.");
  return { ssh, pgp };
}

function parseTrustedSshKey(line: string): string {
  const key = parseSshKey(line);
  // We keep only the key. Ignoring a limit would trust the key further than the operator meant to.
  if (!key || LIMITING_OPTION.test(line)) {
    throw new OperationalError(
      "--trusted-keys may hold only SSH public keys without limits, and armoured PGP public keys.",
    );
  }
  return `${key.type} ${key.base64}`;
}

/** Returns why a raw commit object cannot be trusted, or undefined if one of the keys has signed it. */
export async function distrustOf(commit: Uint8Array, keys: TrustedKeys): Promise<string | undefined> {
  // latin1 keeps every byte as it is, whichever encoding the commit has.
  const text = Buffer.from(commit).toString("latin1");
  const headers = text.slice(0, text.indexOf("\n\n") + 1);
  const indentedSignature = SIGNATURE_HEADER.exec(headers)?.[1];
  if (!indentedSignature) return "is not signed";
  const signature = indentedSignature.replaceAll("\n ", "\n");
  const signedBytes = Buffer.from(text.replace(SIGNATURE_HEADER, ""), "latin1");
  const verify = signature.startsWith("-----BEGIN SSH") ? verifySsh : verifyPgp;
  const isGood = await verify(signature, signedBytes, keys);
  return isGood ? undefined : "has no good signature by a trusted key";
}

/** Throws if the program gives no answer, so that this is not mistaken for a bad signature. */
async function runVerifier(program: string, args: readonly string[], call: ProgramCall): Promise<ProgramResult> {
  const result = await runProgram(program, args, { ...call, timeout: TIMEOUT_MS });
  if (typeof result.code === "number") return result;
  const problem = result.code === "missing" ? "is not installed" : "did not finish";
  throw new OperationalError(`Cannot check the commit's signature: ${program} ${problem}.`);
}

async function verifySsh(signature: string, input: Buffer, { ssh }: TrustedKeys): Promise<boolean> {
  if (ssh.length === 0) return false;
  const signers = ssh.map((key) => `trusted ${key}\n`).join("");
  const files = Object.entries({ signature, signers });
  const args = ["-Y", "verify", "-n", "git", "-I", "trusted", "-f", "signers", "-s", "signature"];
  const { code } = await withFiles(files, (cwd) => runVerifier("ssh-keygen", args, { cwd, input }));
  return code === 0;
}

/** Each check makes a new keyring that holds only the trusted keys. */
async function verifyPgp(signature: string, input: Buffer, { pgp }: TrustedKeys): Promise<boolean> {
  if (pgp.length === 0) return false;
  const files = Object.entries({ signature, keys: pgp.join("\n") });
  return withFiles(files, async (cwd) => {
    const options = ["--homedir", cwd, ...GPG_OPTIONS];
    await runVerifier("gpg", [...options, "--import", "keys"], { cwd });
    const { code, stdout } = await runVerifier("gpg", [...options, "--verify", "signature", "-"], { cwd, input });
    return code === 0 && GOOD_SIGNATURE.test(String(stdout));
  });
}
