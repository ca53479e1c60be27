// Keeps a clone of one branch with its history, or with what has come since the first fetch, and pushes to it.

import git from "isomorphic-git";
import { OperationalError } from "../lib/errors.ts";
import { type Clone, MAX_PACKS, openCloneFolder } from "./clone-folder.ts";
import { type Push, requestPush } from "./push-request.ts";
import type { Remote } from "./remote.ts";
import { callRemote } from "./remote-calls.ts";

/** Only one caller at a time may fetch or push. */
export interface BranchClone extends Clone {
  /**
   * Pushes a commit, never by force. Its trees and files are not kept in the clone, and a later fetch leaves them out
   * too. So the caller must remember those that it will need.
   */
  push(push: Push, signal: AbortSignal): Promise<void>;
}

export function openClone(remote: Remote, gitdir: string, { shallow }: { shallow: boolean }): BranchClone {
  let pushCount = 0;
  /** The tip that was last fetched or pushed, with its text if it is ours. */
  let known: { oid: string; text?: string } | undefined;
  const folder = openCloneFolder(remote, gitdir, () => {
    pushCount = 0;
    known = undefined;
  });

  /** A fetch asks for what has come since the commit that the tracking ref names, if the clone has that commit. */
  async function track(ref: string): Promise<void> {
    const store = folder.store();
    if (!known) return git.deleteRef({ ...store, ref });
    if (known.text)
      await git.writeObject({ ...store, type: "commit", object: Buffer.from(known.text), format: "content" });
    await git.writeRef({ ...store, ref, value: known.oid, force: true });
  }

  async function fetch(branch: string, expected: string, signal: AbortSignal): Promise<string> {
    const packCount = folder.packCount();
    const trackingRef = `refs/remotes/origin/${branch}`;
    const tracked = await git.resolveRef({ ...folder.store(), ref: trackingRef }).catch(() => undefined);
    if (packCount > 0 && tracked === expected) {
      known = { oid: expected };
      return expected;
    }
    if (packCount === 0 || packCount + pushCount >= MAX_PACKS) await folder.startOver();
    await track(trackingRef);

    const refs = { ref: trackingRef, remoteRef: `refs/heads/${branch}`, remote: "origin" };
    // Only a process's first fetch has a depth, which skips all that earlier ones have pushed. It downloads every file.
    const depth = shallow && !known ? { depth: 1 } : {};
    const options = { ...folder.store(), ...refs, singleBranch: true, ...depth };
    const { fetchHead } = await callRemote(remote, { verb: "fetch", signal }, (connection) =>
      git.fetch({ ...options, ...connection }),
    );
    folder.releaseMemory();
    if (!fetchHead) {
      throw new OperationalError(`Cannot fetch ${remote.address}: branch ${branch} has just been deleted.`);
    }
    known = { oid: fetchHead };
    return fetchHead;
  }

  async function push(request: Push, signal: AbortSignal): Promise<void> {
    const call = { verb: `push ${request.branch} to`, signal };
    await callRemote(remote, call, ({ exchange }) => requestPush(exchange, request));
    // A server that has lost our last commit would send all the earlier ones, so their number is limited like the packs'.
    pushCount++;
    known = request.commit;
  }

  return { ...folder, fetch, push };
}
