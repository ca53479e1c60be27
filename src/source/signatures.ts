import { OperationalError } from "../lib/errors.ts";
import type { ProgramCall, ProgramResult } from "../lib/io/exec.ts";
import { runProgram, withFiles } from "../lib/io/exec.ts";
import { parseSshKey } from "../lib/ssh-key.ts";

export interface TrustedKeys {
  /** As `type base64`. */
  ssh: readonly string[];
  /** Armoured blocks. */
  pgp: readonly string[];
}

const PGP_KEY = /-----BEGIN PGP PUBLIC KEY BLOCK-----.*?-----END PGP PUBLIC KEY BLOCK-----/gs;
const SIGNATURE = /^gpgsig (.*\n(?: .*\n)*)/m;
const TIMEOUT_MS = 20_000;

/** SSH keys stand one on a line, as in a `.pub` or allowed-signers file. */
export function parseTrustedKeys(text: string): TrustedKeys {
  const lines = text
    .replace(PGP_KEY, "")
    .split("\n")
    .filter((line) => !/^\s*(?:#|$)/.test(line));
  const ssh = lines.map((line) => {
    const key = parseSshKey(line);
    // Dropping an option would trust a key further than it was meant.
    if (!key || /valid-(?:after|before)|cert-authority/.test(line))
      throw new OperationalError(
        "--trusted-keys may hold only SSH public keys without limits, and armoured PGP public keys.",
      );
    return `${key.type} ${key.base64}`;
  });
  const pgp = text.match(PGP_KEY) ?? [];
  if (ssh.length + pgp.length === 0) throw new OperationalError("--trusted-keys holds no key.");
  return { ssh, pgp };
}

/** Why a raw commit is not to be trusted; undefined if one of the keys has signed it. */
export async function distrustOf(commit: Uint8Array, keys: TrustedKeys): Promise<string | undefined> {
  const text = Buffer.from(commit).toString("latin1");
  const [field, folded] = SIGNATURE.exec(text.slice(0, text.indexOf("\n\n") + 1)) ?? [];
  if (!field || !folded) return "is not signed";
  const [signature, payload] = [folded.replaceAll("\n ", "\n"), Buffer.from(text.replace(SIGNATURE, ""), "latin1")];
  const isGood = await (signature.startsWith("-----BEGIN SSH")
    ? bySsh(signature, payload, keys)
    : byPgp(signature, payload, keys));
  return isGood ? undefined : "has no good signature by a trusted key";
}

async function run(program: string, args: readonly string[], call: ProgramCall): Promise<ProgramResult> {
  const result = await runProgram(program, args, { ...call, timeout: TIMEOUT_MS });
  if (typeof result.code !== "number")
    throw new OperationalError(
      `Cannot check the commit's signature: ${program} ${result.code === "missing" ? "is not installed" : "did not finish"}.`,
    );
  return result;
}

async function bySsh(signature: string, input: Buffer, { ssh }: TrustedKeys): Promise<boolean> {
  const files = Object.entries({ signature, signers: ssh.map((key) => `trusted ${key}\n`).join("") });
  const args = ["-Y", "verify", "-n", "git", "-I", "trusted", "-f", "signers", "-s", "signature"];
  return ssh.length > 0 && (await withFiles(files, (cwd) => run("ssh-keygen", args, { cwd, input }))).code === 0;
}

/** The keyring is new each time and holds only these keys. An expired or revoked key gives no GOODSIG. */
async function byPgp(signature: string, input: Buffer, { pgp }: TrustedKeys): Promise<boolean> {
  if (pgp.length === 0) return false;
  return withFiles(Object.entries({ signature, keys: pgp.join("\n") }), async (cwd) => {
    const gpg = [
      "--homedir",
      cwd,
      "--batch",
      "--no-options",
      "--no-autostart",
      "--disable-dirmngr",
      "--status-fd",
      "1",
    ];
    await run("gpg", [...gpg, "--import", "keys"], { cwd });
    const { code, stdout } = await run("gpg", [...gpg, "--verify", "signature", "-"], { cwd, input });
    return code === 0 && /^\[GNUPG:\] GOODSIG /m.test(String(stdout));
  });
}
