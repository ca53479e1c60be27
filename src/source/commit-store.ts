// Keeps only those commits of the config branch that are asked for, each without its history.

import fs from "node:fs";
import { join } from "node:path";
import git from "isomorphic-git";
import { OperationalError } from "../lib/errors.ts";
import { type Clone, MAX_PACKS, openCloneFolder } from "./clone-folder.ts";
import { TooLargeError } from "./connection.ts";
import { ifInClone } from "./git-errors.ts";
import { checkPack, checksumOf, countOf, type GitObject, MAX_PACK_BYTES, withObjects } from "./pack-file.ts";
import { type PackReply, type PackRequest, requestPack } from "./pack-request.ts";
import type { Remote } from "./remote.ts";
import { callRemote } from "./remote-calls.ts";

/** How far back to look for a commit that the server does not send by its id. The last is git's word for no limit. */
const DEPTHS = [16, 256, 4096, 2 ** 31 - 1];
const COMMIT_ID = /^[\da-f]{40}$/;
const TIP_REF = "refs/fetched";
/** An earlier commit is fetched for whichever passes need it, so none of them may cancel that. */
const SHARED = new AbortController().signal;

export function openCommitStore(remote: Remote, gitdir: string, mostPacks = MAX_PACKS): Clone {
  /** The commits that are known to be here. */
  const present = new Set<string>();
  /** The commits that were not in the history, each with the tip at which that was last seen. */
  const lost = new Map<string, string>();
  const folder = openCloneFolder(remote, gitdir, () => present.clear());
  let tip: { branch: string; commit: string } | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  /** One fetch runs at a time, so that two passes that need a commit fetch it once. */
  function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = queue.then(work);
    queue = result.catch(() => {});
    return result;
  }

  async function isHere(oid: string | undefined): Promise<boolean> {
    if (oid === undefined || present.has(oid)) return oid !== undefined;
    if (await ifInClone(git.readCommit({ ...folder.store(), oid }))) present.add(oid);
    return present.has(oid);
  }

  async function download(request: Omit<PackRequest, "have">, signal: AbortSignal): Promise<Omit<PackReply, "pack">> {
    const last = await git.resolveRef({ ...folder.store(), ref: TIP_REF }).catch(() => undefined);
    const have = (await isHere(last)) ? last : undefined;
    const { pack, bases, ...reply } = await callRemote(
      remote,
      { verb: "fetch", signal, maxBytes: MAX_PACK_BYTES },
      async ({ exchange }) => {
        const whole = await requestPack(exchange, { ...request, have });
        return { ...whole, bases: checkPack(whole.pack) };
      },
    );
    if (countOf(pack) > 0) await keep(withObjects(pack, await storedAmong(bases)));
    return reply;
  }

  /** Those that are not here are in the new pack itself. */
  async function storedAmong(ids: Iterable<string>): Promise<GitObject[]> {
    const objects: GitObject[] = [];
    for (const oid of ids) {
      const found = await ifInClone(git.readObject({ ...folder.store(), oid, format: "content" }));
      if (found) objects.push({ type: found.type, content: found.object as Uint8Array });
    }
    return objects;
  }

  async function keep(pack: Buffer): Promise<void> {
    const filepath = `objects/pack/pack-${checksumOf(pack)}.pack`;
    fs.writeFileSync(join(gitdir, filepath), pack);
    await git.indexPack({ ...folder.store(), dir: gitdir, filepath });
    folder.releaseMemory();
  }

  async function fetchTip(branch: string, expected: string, signal: AbortSignal): Promise<string> {
    if (tip?.commit === expected && present.has(expected)) return expected;
    let commit = expected;
    if (!(await isHere(expected))) {
      if (folder.packCount() >= mostPacks) await folder.startOver();
      ({ commit } = await download({ want: { branch }, depth: 1 }, signal));
    }
    await git.writeRef({ ...folder.store(), ref: TIP_REF, value: commit, force: true });
    tip = { branch, commit };
    return commit;
  }

  async function searchHistory(commit: string, branch: string): Promise<void> {
    for (const depth of DEPTHS) {
      const { isCut } = await download({ want: { branch }, depth }, SHARED);
      if (!isCut || (await isHere(commit))) return;
    }
  }

  async function downloadEarlier(commit: string, branch: string): Promise<void> {
    try {
      await download({ want: { commit }, depth: 1 }, SHARED);
    } catch (error) {
      if (!(error instanceof OperationalError) || isTooLarge(error)) throw error;
      // A server may refuse any commit that no branch points at, so its refusal does not show that this one is gone.
      if (!lost.has(commit)) await searchHistory(commit, branch);
    }
  }

  /** A commit that is too large to fetch, or to search for, counts as lost. Changes that need it are then held. */
  async function fetchEarlier(commit: string): Promise<boolean> {
    if (await isHere(commit)) return true;
    if (!tip || lost.get(commit) === tip.commit) return false;
    await downloadEarlier(commit, tip.branch).catch((error) => {
      if (!isTooLarge(error)) throw error;
    });
    const isFound = await isHere(commit);
    if (!isFound) lost.set(commit, tip.commit);
    return isFound;
  }

  return {
    ...folder,
    fetch: (branch, expected, signal) => inTurn(() => fetchTip(branch, expected, signal)),
    obtain: async (commit) => present.has(commit) || (COMMIT_ID.test(commit) && inTurn(() => fetchEarlier(commit))),
  };
}

function isTooLarge(error: unknown): boolean {
  return error instanceof Error && error.cause instanceof TooLargeError;
}
