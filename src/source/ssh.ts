import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { codeOf } from "../lib/errors.ts";
import type { Deadline } from "../lib/io/deadline.ts";
import { shorten } from "../lib/text.ts";

export interface SshAddress {
  /** `user@host`. */
  destination: string;
  port: string | undefined;
  path: string;
  shown: string;
}

/** Without either, ssh's own configuration and agent are used. */
export interface SshOptions {
  keyFile: string | undefined;
  knownHosts: string | undefined;
}

/** Without `input`, the service's list of refs. With it, its answer to that. */
export type Exchange = (service: string, input: Buffer | undefined) => Promise<Buffer>;

const LOGIN = String.raw`(?:(\w[\w.+-]*)@)?(\w[\w.-]*|\[[\da-f:]+\])`;
const URL_FORM = new RegExp(String.raw`^(?:git\+)?ssh://${LOGIN}(?::(\d+))?(/.+)$`, "i");
const SCP_FORM = new RegExp(`^${LOGIN}():(?!//|-)([^@]+)$`, "i");
const FLUSH = "0000";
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

export function parseSshAddress(shown: string): SshAddress | undefined {
  const [, user, host, port, path] = URL_FORM.exec(shown) ?? SCP_FORM.exec(shown) ?? [];
  if (!host || !path) return undefined;
  return {
    destination: (user ? `${user}@` : "") + host.replace(/[[\]]/g, ""),
    port: port || undefined,
    path: path.replace(/^\/~/, "~"),
    shown,
  };
}

function sshArguments(
  { destination, port, path }: SshAddress,
  { keyFile, knownHosts }: SshOptions,
  service: string,
): string[] {
  const file = (name: string) => JSON.stringify(resolve(name).replaceAll("%", "%%"));
  const settings = [
    ...[
      "BatchMode=yes",
      "StrictHostKeyChecking=yes",
      "UpdateHostKeys=no",
      "ForwardAgent=no",
      "ClearAllForwardings=yes",
    ],
    ...(keyFile ? [`IdentityFile=${file(keyFile)}`, "IdentitiesOnly=yes"] : []),
    ...(knownHosts ? [`UserKnownHostsFile=${file(knownHosts)}`, "GlobalKnownHostsFile=/dev/null"] : []),
    ...(port ? [`Port=${port}`] : []),
  ];
  return [
    "-T",
    ...settings.map((setting) => `-o${setting}`),
    "--",
    destination,
    `git-${service} '${path.replaceAll("'", "'\\''")}'`,
  ];
}

/** Over SSH, the list of refs and the request that follows share one process. */
export function sshConversation(
  address: SshAddress,
  options: SshOptions,
  { signal, extend }: Deadline,
): { exchange: Exchange; close(): void } {
  let session: { child: ChildProcessWithoutNullStreams; chunks: Buffer[]; ended: Promise<void> } | undefined;

  function start(service: string) {
    const child = spawn("ssh", sshArguments(address, options, service), { signal });
    const chunks: Buffer[] = [];
    let stderr = "";
    child.stdin.on("error", () => {});
    child.stdout.on("data", (chunk) => chunks.push(chunk) && extend());
    child.stderr.on("data", (chunk) => {
      stderr += chunk;
    });
    const ended = once(child, "close").then(
      ([code]) => (code === 0 ? undefined : Promise.reject(new Error(explainSsh(stderr)))),
      (error) => Promise.reject(codeOf(error) === "ENOENT" ? new Error("the ssh program is not installed") : error),
    );
    ended.catch(() => {});
    return { child, chunks, ended };
  }

  /** A flush tells the server that nothing is wanted. */
  function close(): void {
    const child = session?.child;
    if (child?.stdin.writable) child.stdin.end(FLUSH);
    setTimeout(() => child?.kill(), 2000).unref();
  }

  const exchange: Exchange = async (service, input) => {
    if (input && session) {
      session.child.stdin.end(input);
      await session.ended;
    } else {
      close();
      session = start(service);
      const { child, chunks, ended } = session;
      const cut = ended.then(() => Promise.reject(new Error("the server hung up")));
      cut.catch(() => {});
      while (!endsWithFlush(Buffer.concat(chunks))) await Promise.race([once(child.stdout, "data"), cut]);
    }
    return Buffer.concat(session.chunks.splice(0));
  };
  return { exchange, close };
}

function endsWithFlush(packets: Buffer): boolean {
  for (let at = 0; at + FLUSH.length <= packets.length; ) {
    const length = Number.parseInt(packets.toString("latin1", at, at + FLUSH.length), 16);
    if (length === 0) return true;
    if (Number.isNaN(length)) throw new Error("the answer is not a git server's");
    at += length;
  }
  return false;
}

function explainSsh(stderr: string): string {
  const lines = stderr.split("\n").filter((line) => /\w/.test(line));
  return (
    ADVICE.find(([pattern]) => pattern.test(stderr))?.[1] ??
    shorten(lines.slice(-2).join(" ").trim() || "ssh failed", 300)
  );
}
