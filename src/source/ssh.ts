// Reaches a git server by running the ssh program.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { codeOf } from "../lib/errors.ts";
import { shorten } from "../lib/text.ts";
import { answerTooLarge, type Exchange, type Limits } from "./connection.ts";
import { FLUSH_PACKET, hasFlushPacket } from "./packets.ts";

export interface SshAddress {
  /** The destination as ssh takes it: `user@host`, or only the host. */
  destination: string;
  port: string | undefined;
  path: string;
  /** The address as the user wrote it, for messages. */
  shown: string;
}

/** For an option that is not set, ssh uses its own configuration and agent. */
export interface SshOptions {
  keyFile: string | undefined;
  knownHosts: string | undefined;
  /** A shell command to run in place of ssh, as git's GIT_SSH_COMMAND. */
  command?: string | undefined;
}

/** One running ssh process. */
interface SshProcess {
  child: ChildProcessWithoutNullStreams;
  /** The output that has not been returned to the caller yet. */
  chunks: Buffer[];
  /** Resolves when ssh exits with success, and rejects when it fails. */
  ended: Promise<void>;
}

/** The user may be an email address. Neither it nor the host may start with "-", which ssh could take for an option. */
const USER = String.raw`(?:(?<user>\w[\w.+@%~$-]*)@)?`;
const LOGIN = String.raw`${USER}(?<host>\w[\w.-]*|\[[\da-f:]+\])`;
/** Matches `ssh://[user@]host[:port]/path`. */
const URL_FORM = new RegExp(String.raw`^(?:ssh|git\+ssh|ssh\+git)://${LOGIN}(?::(?<port>\d*))?(?<path>/.+)$`, "i");
/** Matches `[user@]host:path`. */
const SCP_FORM = new RegExp(`^${LOGIN}:(?!//|-|:)(?<path>.+)$`, "i");
/** Matches `[user@host:port]:path`. */
const SCP_FORM_WITH_PORT = new RegExp(String.raw`^\[${USER}(?<host>\w[\w.-]*):(?<port>\d+)\]:(?!-)(?<path>.+)$`, "i");
/** `user:password@host` is a URL that has lost its scheme. Taken for an SSH address, its password would be shown. */
const PASSWORD_FIRST = /^[^/@:]+:[^/]*@/;
const IPV6_BRACKETS = /[[\]]/g;

/** With these, ssh never prompts, never trusts a new host key, and forwards nothing to the server. */
const FIXED_SETTINGS = [
  "BatchMode=yes",
  "StrictHostKeyChecking=yes",
  "UpdateHostKeys=no",
  "ForwardAgent=no",
  "ClearAllForwardings=yes",
];
/** After we close its input, ssh has this long to exit before it is killed. */
const EXIT_GRACE_MS = 2000;

/** Pairs a pattern in ssh's error output with what we tell the user. The first match wins. */
const ADVICE: readonly [RegExp, string][] = [
  [
    /IDENTIFICATION HAS CHANGED/,
    "the host's key is not the known one. Find out why before you change --ssh-known-hosts",
  ],
  [
    /Host key verification failed/,
    "the host's key is not known. Check its fingerprint, and add it to --ssh-known-hosts",
  ],
  [/UNPROTECTED PRIVATE KEY/, "others can read the key file. Give it mode 0600"],
  [/Permission denied \(/, "the key was refused. Check --ssh-key-file, and that it is a deploy key with write access"],
];

/** Parses either of git's two forms of SSH address. It returns undefined for any other text. */
export function parseSshAddress(shown: string): SshAddress | undefined {
  if (PASSWORD_FIRST.test(shown)) return undefined;
  const asUrl = URL_FORM.exec(shown);
  const { user, host, port, path } = (asUrl ?? SCP_FORM.exec(shown) ?? SCP_FORM_WITH_PORT.exec(shown))?.groups ?? {};
  if (!host || !path) return undefined;
  const decode = (text: string) => (asUrl ? percentDecode(text) : text);
  const bareHost = host.replace(IPV6_BRACKETS, "");
  return {
    destination: user ? `${decode(user)}@${bareHost}` : bareHost,
    port: port || undefined,
    // As in git, /~user/repo is relative to a home folder.
    path: decode(path).replace(/^\/~/, "~"),
    shown,
  };
}

function sshArguments(
  { destination, port, path }: SshAddress,
  { keyFile, knownHosts }: SshOptions,
  service: string,
): string[] {
  const settings = [...FIXED_SETTINGS];
  if (keyFile) settings.push(`IdentityFile=${fileSetting(keyFile)}`, "IdentitiesOnly=yes");
  if (knownHosts) settings.push(`UserKnownHostsFile=${fileSetting(knownHosts)}`, "GlobalKnownHostsFile=/dev/null");
  if (port) settings.push(`Port=${port}`);
  // The server passes the command to a shell.
  const quotedPath = `'${path.replaceAll("'", "'\\''")}'`;
  return ["-T", ...settings.map((setting) => `-o${setting}`), "--", destination, `git-${service} ${quotedPath}`];
}

/** Quotes a file's name for an ssh setting, in which a space separates values and "%" starts a placeholder. */
function fileSetting(file: string): string {
  return JSON.stringify(resolve(file).replaceAll("%", "%%"));
}

/** Over SSH, the list of refs and the request that follows it must use the same process. This keeps it running. */
export function openSshConnection(
  address: SshAddress,
  options: SshOptions,
  limits: Limits,
): { exchange: Exchange; close(): void } {
  let running: SshProcess | undefined;

  function close(): void {
    const child = running?.child;
    // A flush packet tells the server that we want nothing from it.
    if (child?.stdin.writable) child.stdin.end(FLUSH_PACKET);
    setTimeout(() => child?.kill(), EXIT_GRACE_MS).unref();
  }

  const exchange: Exchange = async (service, input) => {
    if (input && running) {
      running.child.stdin.end(input);
      await running.ended;
    } else {
      close();
      running = startSsh(options.command, sshArguments(address, options, service), limits);
      await waitForRefs(running);
    }
    const output = running.chunks.splice(0);
    return Buffer.concat(output);
  };
  return { exchange, close };
}

function startSsh(
  command: string | undefined,
  args: readonly string[],
  { signal, extend, maxBytes }: Limits,
): SshProcess {
  const child = command
    ? spawn("sh", ["-c", `${command} "$@"`, "ssh", ...args], { signal })
    : spawn("ssh", args, { signal });
  const chunks: Buffer[] = [];
  let size = 0;
  let stderr = "";
  // If ssh exits early, the pipe breaks. That error is ignored, because `ended` reports the cause.
  child.stdin.on("error", () => {});
  child.stdout.on("data", (chunk) => {
    size += chunk.length;
    if (size > maxBytes) child.stdout.destroy();
    else chunks.push(chunk);
    extend();
  });
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const ended = once(child, "close").then(
    ([code]) => {
      if (size > maxBytes) throw answerTooLarge(maxBytes);
      if (code !== 0) throw new Error(explainSsh(stderr));
    },
    (error) => {
      throw codeOf(error) === "ENOENT" ? new Error("the ssh program is not installed") : error;
    },
  );
  // ssh may fail while nobody is waiting for it, and an unhandled rejection would end our process.
  ended.catch(() => {});
  return { child, chunks, ended };
}

/** Resolves once the server has sent its whole list of refs, and rejects if ssh exits before that. */
async function waitForRefs({ child, chunks, ended }: SshProcess): Promise<void> {
  const hungUp = ended.then(() => {
    throw new Error("the server hung up");
  });
  // This also rejects when ssh exits later, in the normal way. Nobody is waiting for it by then.
  hungUp.catch(() => {});
  while (!hasFlushPacket(Buffer.concat(chunks))) {
    await Promise.race([once(child.stdout, "data"), hungUp]);
  }
}

function explainSsh(stderr: string): string {
  for (const [pattern, advice] of ADVICE) {
    if (pattern.test(stderr)) return advice;
  }
  const lines = stderr.split("\n").filter((line) => /\w/.test(line));
  const lastLines = lines.slice(-2).join(" ").trim();
  return shorten(lastLines || "ssh failed", 300);
}
