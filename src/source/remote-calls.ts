// Runs one operation on a remote, within a time limit, and words its failure.

import git from "isomorphic-git";
import { OperationalError } from "../lib/errors.ts";
import { deadline } from "../lib/io/deadline.ts";
import type { Connection } from "./connection.ts";
import { CloneError, explainGitError, isLocalDamage } from "./git-errors.ts";
import type { Remote } from "./remote.ts";

export interface Branches {
  /** The default branch, which the remote's HEAD names. */
  head: string | undefined;
  /** The newest commit of each branch, by the branch's name. */
  tips: ReadonlyMap<string, string>;
}

interface Call {
  /** Names the operation in the message of a failure. */
  verb: string;
  signal: AbortSignal;
  /** The most that the server may send. */
  maxBytes?: number;
}

/** A request is aborted when the remote has sent nothing for this long. */
const IDLE_TIMEOUT_MS = 60_000;
const BRANCH_REF = /^refs\/heads\/(.+)/;
const MAX_BYTES = 2 ** 31;

export async function listBranches(remote: Remote, signal: AbortSignal): Promise<Branches> {
  const refs = await callRemote(remote, { verb: "read", signal }, (connection) =>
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

/** Runs one operation on a new connection. */
export async function callRemote<Result>(
  remote: Remote,
  { verb, signal, maxBytes = MAX_BYTES }: Call,
  call: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  const limit = deadline(signal, IDLE_TIMEOUT_MS);
  const connection = remote.connect({ ...limit, maxBytes });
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
