// Reads the copies that `vendor` has stored in a snapshot, and checks each against its digest in the lock file.

import { compareText, memoized } from "../lib/collections.ts";
import { sha256 } from "../lib/digest.ts";
import { isObject, parseJson, stringAt, valueAt } from "../lib/json.ts";
import type { Location, Problem } from "../model/finding.ts";
import type { Lock, LockEntry, Remote } from "../model/remote.ts";
import { describeRemote, storedNameOf, VENDOR_FOLDER, VENDOR_LOCK } from "../model/remote.ts";
import type { Snapshot } from "../model/snapshot.ts";

export const LOCK_VERSION = 1;
export const BROKEN_LOCK_FIX = "Restore it, or delete it and run fleetwright vendor.";

/** Bytes by their path from the repository's root. */
export type StoredFiles = ReadonlyMap<string, Uint8Array>;

export type Stored = {
  /** The files that the outcome depends on. */
  inputs: readonly string[];
} & (
  | { state: "stored"; path: string; files: StoredFiles; entry: LockEntry }
  | { state: "missing" | "altered" | "broken-lock" }
);

/** A snapshot without a lock file has an empty lock. The result is undefined if the file cannot be understood. */
export const readLock = memoized(async (snapshot: Snapshot): Promise<Lock | undefined> => {
  if (!snapshot.has(VENDOR_LOCK)) return new Map();
  const parsed = parseJson(Buffer.from((await bytesOf(snapshot, VENDOR_LOCK)) ?? []).toString());
  const copies = valueAt(parsed, "copies");
  if (valueAt(parsed, "version") !== LOCK_VERSION || !isObject(copies)) return undefined;
  const lock = new Map<string, LockEntry>();
  for (const [name, entry] of Object.entries(copies)) {
    const [source, resolved, digest] = ["source", "resolved", "digest"].map((key) => stringAt(entry, key));
    if (source === undefined || digest === undefined) return undefined;
    lock.set(name, { source, ...(resolved && { resolved }), digest });
  }
  return lock;
});

export const vendoredPaths = memoized((snapshot: Snapshot) =>
  [...snapshot.keys()].filter((path) => path.startsWith(VENDOR_FOLDER)),
);

export async function readStored(remote: Remote, snapshot: Snapshot): Promise<Stored> {
  const name = storedNameOf(remote);
  const path = VENDOR_FOLDER + name;
  const paths = vendoredPaths(snapshot).filter((each) => each === path || each.startsWith(`${path}/`));
  const inputs = snapshot.has(VENDOR_LOCK) ? [VENDOR_LOCK, ...paths] : paths;
  const lock = await readLock(snapshot);
  if (!lock) return { state: "broken-lock", inputs };
  const entry = lock.get(name);
  if (!entry || paths.length === 0) return { state: "missing", inputs };

  const files = new Map<string, Uint8Array>();
  for (const each of paths) {
    const bytes = await bytesOf(snapshot, each);
    if (!bytes) return { state: "altered", inputs };
    files.set(each, bytes);
  }
  if (digestOfCopy(path, files) !== entry.digest) return { state: "altered", inputs };
  return { state: "stored", path, files, entry, inputs };
}

/** A single file has its own hash, which a chart repository lists too. A folder has the hash of its `sha256sum`. */
export function digestOfCopy(path: string, files: StoredFiles): string {
  const single = files.get(path);
  if (single) return `sha256:${sha256(single)}`;
  const lines = [...files]
    .sort(([a], [b]) => compareText(a, b))
    .map(([file, bytes]) => `${sha256(bytes)}  ${file.slice(path.length + 1)}\n`);
  return `sha256:${sha256(lines.join(""))}`;
}

export function notStored(remote: Remote, state: Exclude<Stored["state"], "stored">, at: Location): Problem {
  const what = describeRemote(remote);
  const messages = {
    missing: `${what} is remote, and fleetwright vendor has not stored it`,
    altered: `the copy of ${what} is not what fleetwright vendor has stored: its digest differs`,
    "broken-lock": `the copy of ${what} cannot be checked, because ${VENDOR_LOCK} is not as fleetwright vendor writes it`,
  };
  // The line may have a token in its URL.
  const { excerpt: _excerpt, ...place } = at;
  const fix = state === "broken-lock" ? BROKEN_LOCK_FIX : `Run fleetwright vendor, and commit ${VENDOR_FOLDER}.`;
  return { at: place, message: messages[state], fix };
}

async function bytesOf(snapshot: Snapshot, path: string): Promise<Uint8Array | undefined> {
  const entry = snapshot.get(path);
  return entry?.type === "file" ? entry.read() : undefined;
}
