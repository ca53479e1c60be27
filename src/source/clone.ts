import fs from "node:fs";
import { join } from "node:path";
import git, { Errors, type PromiseFsClient } from "isomorphic-git";
import { codeOf, messageOf, OperationalError } from "../lib/errors.ts";
import { deadline } from "../lib/io/deadline.ts";
import type { Remote } from "./remote.ts";

/** isomorphic-git never repacks, and slows down with each pack. */
const MOST_PACKS = 200;
const SILENCE_MS = 60_000;

/** The library calls these for every object. Done on the spot, they take a fraction of a trip through the thread pool. */
const FILES = {
  promises: {
    ...fs.promises,
    stat: async (path: string) => fs.statSync(path),
    readFile: async (...args: Parameters<typeof fs.readFileSync>) => fs.readFileSync(...args),
    readdir: async (path: string) => fs.readdirSync(path),
  },
};

/** The arguments that isomorphic-git's functions on objects need. */
export interface Store {
  fs: PromiseFsClient;
  gitdir: string;
  cache: object;
}

export interface Branches {
  /** The branch that the remote's HEAD names. */
  head: string | undefined;
  tips: ReadonlyMap<string, string>;
}

/** A private, bare, disposable copy of a remote. One caller at a time may fetch or push. */
export interface Clone {
  address: string;
  store(): Store;
  branches(signal: AbortSignal): Promise<Branches>;
  /** Makes a branch's tip readable, and returns it. It may have moved on from `expected`. */
  fetch(branch: string, expected: string, signal: AbortSignal): Promise<string>;
  /** Never forced. */
  push(branch: string, commit: string, signal: AbortSignal): Promise<void>;
  /** Runs work that reads the clone; if the clone turns out to be damaged, once more on a new one. */
  repairing<Result>(work: () => Promise<Result>): Promise<Result>;
  /** For a read that failed where no fetch may start: the next fetch then begins anew. */
  damaged(cause: unknown): never;
}

export interface CloneOptions {
  shallow: boolean;
  mostPacks?: number;
}

export function openClone(remote: Remote, gitdir: string, { shallow, mostPacks = MOST_PACKS }: CloneOptions): Clone {
  let store: Store = { fs: FILES, gitdir, cache: {} };
  let pushes = 0;
  let repairs = 0;
  let known: string | undefined;
  /** An earlier tip, and the files that hold all of its history. */
  let base: { tip: string; files: string[] } | undefined;
  const packFolder = join(gitdir, "objects", "pack");
  const packFiles = () => (fs.existsSync(join(gitdir, "config")) ? fs.readdirSync(packFolder) : []);

  async function startOver(): Promise<void> {
    [store, pushes, known, base] = [{ fs: FILES, gitdir, cache: {} }, 0, undefined, undefined];
    try {
      fs.rmSync(gitdir, { recursive: true, force: true });
      fs.mkdirSync(gitdir, { recursive: true, mode: 0o700 });
      await git.init({ ...store, bare: true });
      await git.addRemote({ ...store, remote: "origin", url: "http://local.invalid/repo" });
    } catch (cause) {
      throw new OperationalError(`Cannot write the cache: ${messageOf(cause)}. Choose another with --cache-dir.`, {
        cause,
      });
    }
  }

  /** Drops the packs since the base, so that the next fetch brings them as one. Starting over costs memory for all history. */
  async function dropRecentPacks(ref: string): Promise<void> {
    if (!base || countPacks(base.files) > mostPacks / 2) return startOver();
    const { tip, files } = base;
    // First, so that a crash leaves no ref to a commit whose parents are gone.
    await git.writeRef({ ...store, ref, value: tip, force: true });
    [store, known, base] = [{ ...store, cache: {} }, undefined, undefined];
    for (const file of packFiles()) if (!files.includes(file)) fs.rmSync(join(packFolder, file));
  }

  async function talk<Result>(
    verb: string,
    signal: AbortSignal,
    call: (link: ReturnType<Remote["connect"]>) => Promise<Result>,
  ) {
    const limit = deadline(signal, SILENCE_MS);
    const link = remote.connect(limit);
    try {
      return await call(link);
    } catch (error) {
      const cause = limit.signal.aborted ? limit.signal.reason : error;
      const message = `Cannot ${verb} ${remote.address}: ${explain(cause)}`;
      throw isLocalDamage(cause) ? new Error(message, { cause }) : new OperationalError(message, { cause });
    } finally {
      link.close?.();
      limit.release();
    }
  }

  return {
    address: remote.address,
    store: () => store,
    async branches(signal) {
      const refs = await talk("read", signal, (link) =>
        git.listServerRefs({ ...link, protocolVersion: 1, symrefs: true }),
      );
      const name = (ref = "") => /^refs\/heads\/(.+)/.exec(ref)?.[1];
      const tips = refs.flatMap(({ ref, oid }) => (name(ref) ? [[name(ref) ?? "", oid] as const] : []));
      return { head: name(refs.find(({ ref }) => ref === "HEAD")?.target), tips: new Map(tips) };
    },
    async fetch(branch, expected, signal) {
      const count = countPacks(packFiles());
      if (count > 0 && known === expected) return expected;
      // Naming the tracking ref makes the fetch incremental; repeating `depth` would download everything again.
      const refs = { ref: `refs/remotes/origin/${branch}`, remoteRef: `refs/heads/${branch}`, remote: "origin" };
      const isFull = count + pushes >= mostPacks;
      const isNew = count === 0 || (shallow && isFull);
      if (isNew) await startOver();
      else if (isFull) await dropRecentPacks(refs.ref);
      const options = { ...store, ...refs, singleBranch: true, ...(shallow && isNew && { depth: 1 }) };
      const { fetchHead } = await talk("fetch", signal, (link) => git.fetch({ ...options, ...link }));
      store = { ...store, cache: {} };
      known = fetchHead ?? undefined;
      if (!known) throw new OperationalError(`Cannot fetch ${remote.address}: branch ${branch} has just been deleted.`);
      base ??= { tip: known, files: packFiles() };
      return known;
    },
    async push(branch, commit, signal) {
      const ref = `refs/heads/${branch}`;
      await git.writeRef({ ...store, ref, value: commit, force: true });
      pushes++;
      await talk(`push ${branch} to`, signal, (link) =>
        git.push({ ...store, ...link, ref, remoteRef: ref, remote: "origin" }),
      );
      known = pushes < mostPacks ? commit : undefined;
    },
    async repairing(work) {
      repairs++;
      try {
        if (!fs.existsSync(join(gitdir, "config"))) await startOver();
        return await work();
      } catch (error) {
        if (error instanceof OperationalError) throw error;
        await startOver();
        return await work();
      } finally {
        repairs--;
      }
    },
    damaged(cause) {
      if (cause instanceof OperationalError) throw cause;
      // A clone that is being fetched anew lacks objects too.
      if (repairs === 0) fs.rmSync(join(gitdir, "config"), { force: true });
      throw new Error("The cached copy of the repository is damaged. The next fetch replaces it.", { cause });
    },
  };
}

function countPacks(files: readonly string[]): number {
  return files.filter((file) => file.endsWith(".pack")).length;
}

/** Not the network's doing, nor the server's. */
function isLocalDamage(error: unknown): boolean {
  const isFileError = error instanceof Error && "path" in error;
  return (
    isFileError ||
    error instanceof TypeError ||
    ["InternalError", "NotFoundError", "NoRefspecError"].includes(String(codeOf(error)))
  );
}

function explain(error: unknown): string {
  if (error instanceof Errors.HttpError) {
    const { statusCode } = error.data;
    if (statusCode === 401 || statusCode === 403)
      return `access denied (HTTP ${statusCode}). Check FLEETWRIGHT_GIT_TOKEN.`;
    return statusCode === 404
      ? "not found (HTTP 404). Check the URL and FLEETWRIGHT_GIT_TOKEN."
      : `HTTP ${statusCode}.`;
  }
  if (error instanceof Errors.SmartHttpError) return "the answer is not a git server's. Check the URL.";
  if (messageOf(error).includes("does not appear to be a git repository")) {
    return "it is not the root of a git repository. For a sub-folder, give the root and --path.";
  }
  const isUntrusted = /CERT|VERIFY/.test(String(codeOf(error)));
  return `${messageOf(error).replace(/\.$/, "")}.${isUntrusted ? " For a private CA, give --git-ca-file." : ""}`;
}
