// Keeps a clone of one branch with its history, or with what has come since the first fetch, and pushes to it.

import git, { Errors } from "isomorphic-git";
import { OperationalError } from "../lib/errors.ts";
import { type Clone, MAX_PACKS, openCloneFolder } from "./clone-folder.ts";
import { explainRefusedPush } from "./git-errors.ts";
import type { Remote } from "./remote.ts";
import { callRemote } from "./remote-calls.ts";

/** Only one caller at a time may fetch or push. */
export interface BranchClone extends Clone {
  /** Pushes a commit to a branch, never by force. */
  push(branch: string, commit: string, signal: AbortSignal): Promise<void>;
}

export function openClone(remote: Remote, gitdir: string, { shallow }: { shallow: boolean }): BranchClone {
  let pushCount = 0;
  /** The tip that was last fetched or pushed. It need not be fetched again. */
  let knownTip: string | undefined;
  const folder = openCloneFolder(remote, gitdir, () => {
    pushCount = 0;
    knownTip = undefined;
  });

  async function fetch(branch: string, expected: string, signal: AbortSignal): Promise<string> {
    const packCount = folder.packCount();
    if (packCount > 0 && knownTip === expected) return expected;

    const trackingRef = `refs/remotes/origin/${branch}`;
    const startsEmpty = packCount === 0 || packCount + pushCount >= MAX_PACKS;
    if (startsEmpty) await folder.startOver();

    // Naming the tracking ref makes the fetch incremental.
    const refs = { ref: trackingRef, remoteRef: `refs/heads/${branch}`, remote: "origin" };
    // Only the first fetch has a depth. Repeating it would download everything again.
    const depth = shallow && startsEmpty ? { depth: 1 } : {};
    const options = { ...folder.store(), ...refs, singleBranch: true, ...depth };
    const { fetchHead } = await callRemote(remote, { verb: "fetch", signal }, (connection) =>
      git.fetch({ ...options, ...connection }),
    );
    folder.releaseMemory();
    knownTip = fetchHead ?? undefined;
    if (!knownTip) {
      throw new OperationalError(`Cannot fetch ${remote.address}: branch ${branch} has just been deleted.`);
    }
    return knownTip;
  }

  async function push(branch: string, commit: string, signal: AbortSignal): Promise<void> {
    const ref = `refs/heads/${branch}`;
    await git.writeRef({ ...folder.store(), ref, value: commit, force: true });
    pushCount++;
    const serverLines: string[] = [];
    const onMessage = (line: string) => void serverLines.push(line);
    await callRemote(remote, { verb: `push ${branch} to`, signal }, (connection) =>
      git
        .push({ ...folder.store(), ...connection, ref, remoteRef: ref, remote: "origin", onMessage })
        .catch((cause) => {
          if (!(cause instanceof Errors.GitPushError)) throw cause;
          throw new Error(explainRefusedPush(cause, serverLines), { cause });
        }),
    );
    // Each push leaves objects behind. After many, forgetting the tip makes the next fetch clean them up.
    knownTip = pushCount < MAX_PACKS ? commit : undefined;
  }

  return { ...folder, fetch, push };
}
