// Keeps a bare clone of a remote in the cache folder, and replaces it when it is damaged or has too many packs.

import fs from "node:fs";
import { join } from "node:path";
import git, { Errors, type PromiseFsClient } from "isomorphic-git";
import { messageOf, OperationalError } from "../lib/errors.ts";
import { deadline } from "../lib/io/deadline.ts";
import { type Connection, PLACEHOLDER_URL } from "./connection.ts";
import { CloneError, explainGitError, explainRefusedPush, isLocalDamage } from "./git-errors.ts";
import type { Remote } from "./remote.ts";

/** Each fetch adds a pack. isomorphic-git never repacks, and gets slower with each one. */
const MAX_PACKS = 200;
/** A request is aborted when the remote has sent nothing for this long. */
const IDLE_TIMEOUT_MS = 60_000;
const BRANCH_REF = /^refs\/heads\/(.+)/;

/** isomorphic-git calls these for every object. Synchronous calls are much faster than Node's thread pool here. */
const FILE_SYSTEM = {
  promises: {
    ...fs.promises,
    stat: async (path: string) => fs.statSync(path),
    readFile: async (...args: Parameters<typeof fs.readFileSync>) => fs.readFileSync(...args),
    readdir: async (path: string) => fs.readdirSync(path),
  },
};

/** The arguments that isomorphic-git needs to read or write an object. */
export interface Store {
  fs: PromiseFsClient;
  gitdir: string;
  cache: object;
}

export interface Branches {
  /** The default branch, which the remote's HEAD names. */
  head: string | undefined;
  /** The newest commit of each branch, by the branch's name. */
  tips: ReadonlyMap<string, string>;
}

/** A private, bare copy of a remote, which may be deleted at any time. Only one caller at a time may fetch or push. */
export interface Clone {
  address: string;
  store(): Store;
  /** Asks the remote for its branches. */
  branches(signal: AbortSignal): Promise<Branches>;
  /** Fetches a branch and returns its tip. That differs from `expected` if someone has pushed in the meantime. */
  fetch(branch: string, expected: string, signal: AbortSignal): Promise<string>;
  /** Pushes a commit to a branch, never by force. */
  push(branch: string, commit: string, signal: AbortSignal): Promise<void>;
  /** Runs `work`. If the clone turns out to be damaged, it makes a new clone and runs `work` once more. */
  repairing<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Handles a failed read outside `repairing`. It throws, and makes the next fetch start with a new clone. */
  damaged(cause: unknown): never;
}

export interface CloneOptions {
  shallow: boolean;
  mostPacks?: number;
}

/** An earlier tip, and the pack files that hold all of its history. */
interface Checkpoint {
  tip: string;
  files: string[];
}

export function openClone(remote: Remote, gitdir: string, { shallow, mostPacks = MAX_PACKS }: CloneOptions): Clone {
  const configFile = join(gitdir, "config");
  const packFolder = join(gitdir, "objects", "pack");
  let store = newStore(gitdir);
  let pushCount = 0;
  let runningRepairs = 0;
  /** The tip that was last fetched or pushed. It need not be fetched again. */
  let knownTip: string | undefined;
  let checkpoint: Checkpoint | undefined;

  /** A folder without the config file counts as no clone, so deleting that file discards the clone. */
  function exists(): boolean {
    return fs.existsSync(configFile);
  }

  function packFiles(): string[] {
    return exists() ? fs.readdirSync(packFolder) : [];
  }

  async function startOver(): Promise<void> {
    store = newStore(gitdir);
    pushCount = 0;
    knownTip = undefined;
    checkpoint = undefined;
    try {
      fs.rmSync(gitdir, { recursive: true, force: true });
      fs.mkdirSync(gitdir, { recursive: true, mode: 0o700 });
      await git.init({ ...store, bare: true });
      await git.addRemote({ ...store, remote: "origin", url: PLACEHOLDER_URL });
    } catch (cause) {
      const message = `Cannot write the cache: ${messageOf(cause)}. Choose another with --cache-dir.`;
      throw new OperationalError(message, { cause });
    }
  }

  /**
   * Deletes the packs that came after the checkpoint, so that the next fetch brings their commits as one pack.
   * That is cheaper than starting over, which holds the whole history in memory.
   */
  async function dropRecentPacks(ref: string): Promise<void> {
    if (!checkpoint || countPacks(checkpoint.files) > mostPacks / 2) return startOver();
    const { tip, files } = checkpoint;
    // The ref moves back first, so that a crash cannot leave it on a commit whose parents are gone.
    await git.writeRef({ ...store, ref, value: tip, force: true });
    store = newStore(gitdir);
    knownTip = undefined;
    checkpoint = undefined;
    for (const file of packFiles()) {
      if (!files.includes(file)) fs.rmSync(join(packFolder, file));
    }
  }

  async function fetch(branch: string, expected: string, signal: AbortSignal): Promise<string> {
    const packCount = countPacks(packFiles());
    if (packCount > 0 && knownTip === expected) return expected;

    const trackingRef = `refs/remotes/origin/${branch}`;
    const isFull = packCount + pushCount >= mostPacks;
    const startsEmpty = packCount === 0 || (shallow && isFull);
    if (startsEmpty) await startOver();
    else if (isFull) await dropRecentPacks(trackingRef);

    // Naming the tracking ref makes the fetch incremental.
    const refs = { ref: trackingRef, remoteRef: `refs/heads/${branch}`, remote: "origin" };
    // Only the first fetch has a depth. Repeating it would download everything again.
    const depth = shallow && startsEmpty ? { depth: 1 } : {};
    const options = { ...store, ...refs, singleBranch: true, ...depth };
    const { fetchHead } = await callRemote(remote, "fetch", signal, (connection) =>
      git.fetch({ ...options, ...connection }),
    );
    store = newStore(gitdir);
    knownTip = fetchHead ?? undefined;
    if (!knownTip) {
      throw new OperationalError(`Cannot fetch ${remote.address}: branch ${branch} has just been deleted.`);
    }
    checkpoint ??= { tip: knownTip, files: packFiles() };
    return knownTip;
  }

  async function push(branch: string, commit: string, signal: AbortSignal): Promise<void> {
    const ref = `refs/heads/${branch}`;
    await git.writeRef({ ...store, ref, value: commit, force: true });
    pushCount++;
    const serverLines: string[] = [];
    const onMessage = (line: string) => void serverLines.push(line);
    await callRemote(remote, `push ${branch} to`, signal, (connection) =>
      git.push({ ...store, ...connection, ref, remoteRef: ref, remote: "origin", onMessage }).catch((cause) => {
        if (!(cause instanceof Errors.GitPushError)) throw cause;
        throw new Error(explainRefusedPush(cause, serverLines), { cause });
      }),
    );
    // Each push leaves objects behind. After many, forgetting the tip makes the next fetch clean them up.
    knownTip = pushCount < mostPacks ? commit : undefined;
  }

  async function repairing<Result>(work: () => Promise<Result>): Promise<Result> {
    runningRepairs++;
    try {
      if (!exists()) await startOver();
      return await work();
    } catch (error) {
      // An OperationalError has a known cause, which a new clone would not remove.
      if (error instanceof OperationalError) throw error;
      await startOver();
      return await work().catch(blameRemote);
    } finally {
      runningRepairs--;
    }
  }

  /** With a new clone, what looks like damage comes from the server. */
  function blameRemote(cause: unknown): never {
    const isGitError = cause instanceof Error && "isIsomorphicGitError" in cause;
    if (!isGitError && !(cause instanceof CloneError)) throw cause;
    const detail = messageOf(cause.cause ?? cause);
    throw new OperationalError(`Cannot use ${remote.address}: what it sent is damaged or incomplete (${detail}).`, {
      cause,
    });
  }

  function damaged(cause: unknown): never {
    if (cause instanceof OperationalError) throw cause;
    // A new clone lacks objects too while it is being fetched, and must not be discarded for that.
    if (runningRepairs === 0) fs.rmSync(configFile, { force: true });
    throw new CloneError("The cached copy of the repository is damaged. The next fetch replaces it.", { cause });
  }

  return {
    address: remote.address,
    store: () => store,
    branches: (signal) => listBranches(remote, signal),
    fetch,
    push,
    repairing,
    damaged,
  };
}

/** A new store has an empty cache, so isomorphic-git lets go of the packs that it has read. */
function newStore(gitdir: string): Store {
  return { fs: FILE_SYSTEM, gitdir, cache: {} };
}

function countPacks(files: readonly string[]): number {
  return files.filter((file) => file.endsWith(".pack")).length;
}

async function listBranches(remote: Remote, signal: AbortSignal): Promise<Branches> {
  const refs = await callRemote(remote, "read", signal, (connection) =>
    git.listServerRefs({ ...connection, protocolVersion: 1, symrefs: true }),
  );
  const tips = new Map<string, string>();
  for (const { ref, oid } of refs) {
    const branch = branchNameOf(ref);
    if (branch) tips.set(branch, oid);
  }
  const head = refs.find(({ ref }) => ref === "HEAD");
  // A server may not say which branch HEAD names. Any branch at the same commit has the same files.
  const candidates = ["main", "master", ...tips.keys()];
  const guess = head && candidates.find((branch) => tips.get(branch) === head.oid);
  return { head: branchNameOf(head?.target ?? "") ?? guess, tips };
}

function branchNameOf(ref: string): string | undefined {
  return BRANCH_REF.exec(ref)?.[1];
}

/** Runs one operation on a new connection. `verb` names the operation in the message of a failure. */
async function callRemote<Result>(
  remote: Remote,
  verb: string,
  signal: AbortSignal,
  call: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  const limit = deadline(signal, IDLE_TIMEOUT_MS);
  const connection = remote.connect(limit);
  try {
    return await call(connection);
  } catch (error) {
    const cause = limit.signal.aborted ? limit.signal.reason : error;
    const message = `Cannot ${verb} ${remote.address}: ${explainGitError(cause)}`;
    // A CloneError makes `repairing` try again on a new clone.
    if (isLocalDamage(cause)) throw new CloneError(message, { cause });
    throw new OperationalError(message, { cause });
  } finally {
    connection.close?.();
    limit.release();
  }
}
