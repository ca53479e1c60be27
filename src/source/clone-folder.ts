// The folder of a bare clone in the cache. It may be deleted at any time, and is replaced when it is damaged.

import fs from "node:fs";
import { join } from "node:path";
import git, { type PromiseFsClient } from "isomorphic-git";
import { messageOf, OperationalError } from "../lib/errors.ts";
import { PLACEHOLDER_URL } from "./connection.ts";
import { CloneError } from "./git-errors.ts";
import type { Remote } from "./remote.ts";
import { type Branches, listBranches } from "./remote-calls.ts";

/** Each fetch adds a pack. isomorphic-git never repacks, and gets slower with each one. */
export const MAX_PACKS = 200;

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

interface CloneFolder {
  address: string;
  store(): Store;
  /** Asks the remote for its branches. */
  branches(signal: AbortSignal): Promise<Branches>;
  packCount(): number;
  /** Makes isomorphic-git let go of the packs that it has read. */
  releaseMemory(): void;
  startOver(): Promise<void>;
  /** Runs `work`. If the clone turns out to be damaged, it makes a new clone and runs `work` once more. */
  repairing<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Handles a failed read outside `repairing`. It throws, and makes the next fetch start with a new clone. */
  damaged(cause: unknown): never;
}

/** A private copy of some of a remote's commits. */
export interface Clone extends CloneFolder {
  /** Fetches a branch and returns its tip. That may differ from `expected` if someone has pushed in the meantime. */
  fetch(branch: string, expected: string, signal: AbortSignal): Promise<string>;
  /** For a clone without history: fetches an earlier commit unless it is here, and tells whether it is here now. */
  obtain?(commit: string): Promise<boolean>;
}

export function openCloneFolder(remote: Remote, gitdir: string, onEmptied: () => void): CloneFolder {
  const configFile = join(gitdir, "config");
  let store = newStore(gitdir);
  let runningRepairs = 0;

  /** A folder without the config file counts as no clone, so deleting that file discards the clone. */
  function exists(): boolean {
    return fs.existsSync(configFile);
  }

  function packCount(): number {
    const files = exists() ? fs.readdirSync(join(gitdir, "objects", "pack")) : [];
    return files.filter((file) => file.endsWith(".pack")).length;
  }

  async function startOver(): Promise<void> {
    store = newStore(gitdir);
    onEmptied();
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
    packCount,
    releaseMemory() {
      store = newStore(gitdir);
    },
    startOver,
    repairing,
    damaged,
  };
}

function newStore(gitdir: string): Store {
  return { fs: FILE_SYSTEM, gitdir, cache: {} };
}
