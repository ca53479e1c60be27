// Keeps the last verdict of `validate` on each folder, and reuses it while nothing that it rests on has changed.

import { mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import type { DesiredFleet } from "../../desired/fleet.ts";
import { lazy } from "../../lib/collections.ts";
import { sha256 } from "../../lib/digest.ts";
import type { Snapshot, SourceFile } from "../../model/snapshot.ts";
import { prefixOf } from "../../source/checkout.ts";
import { type Context, defaultCacheDir } from "../context.ts";
import type { FollowFlag } from "../flags.ts";
import { findHelm, findKustomize } from "../wiring/programs.ts";

export type Verdict = Pick<DesiredFleet, "findings" | "counts" | "unfollowed" | "isProvisional">;

/** There is one for each folder. It holds what `validate` prints, and no manifest, so it holds no secret. */
interface Stored {
  /** The files that the check looked into. */
  read: string[];
  verdict: Verdict;
  /** A hash of the programs, the files and the verdict. If any of them changes, the entry is not used. */
  seal: string;
}

export async function cachedVerdict(
  { folder, follow = false }: FollowFlag & { folder: string },
  snapshot: Snapshot,
  context: Context,
  check: (snapshot: Snapshot) => Promise<Verdict>,
): Promise<Verdict> {
  const file = await cacheFileOf(folder, context).catch(() => undefined);
  if (!file) return check(snapshot);
  const listing = [...snapshot].map(([path, entry]) => [path, entry.type === "file" ? entry.realPath : [entry.cause]]);
  const programs = lazy(() => programsOf(context));
  const idOf = (path: string) => (snapshot.get(path) as SourceFile | undefined)?.contentId?.();
  const sealOf = ({ read, verdict }: Omit<Stored, "seal">) =>
    sha256(JSON.stringify([programs(), follow, listing, read, read.map(idOf), verdict]));

  const stored = unlessBroken(() => {
    const last: Stored = JSON.parse(readFileSync(file, "utf8"));
    return last.seal === sealOf(last) ? last.verdict : undefined;
  });
  if (stored) return stored;
  const opened = new Set<string>();
  const { findings, counts, unfollowed = 0, isProvisional } = await check(recordingReads(snapshot, opened));
  const fresh = { read: [...opened], verdict: { findings, counts, unfollowed } };
  if (!isProvisional) unlessBroken(() => writeFileSync(file, JSON.stringify({ ...fresh, seal: sealOf(fresh) })));
  return fresh.verdict;
}

/** Undefined if the cache lies inside the checkout, where a pull request could put a verdict of its own. */
async function cacheFileOf(folder: string, context: Context): Promise<string | undefined> {
  const real = realpathSync(folder);
  const upToRoot = (await prefixOf(folder)).replace(/[^/]+/g, "..");
  const checkout = resolve(real, upToRoot);
  const isInside = (path: string) => join(path, sep).startsWith(join(checkout, sep));
  const cache = resolve(defaultCacheDir(context), "verdicts");
  if (isInside(cache)) return undefined;
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  return isInside(realpathSync(cache)) ? undefined : join(cache, `${sha256(real)}.json`);
}

/** Identifies the installed fleetwright, Node, kustomize and helm. */
function programsOf({ packageRoot, env }: Context) {
  const tools = [findKustomize(env), findHelm(env)].flatMap((program) => program?.path ?? []);
  const files = [join(packageRoot, "dist", "cli.js"), ...tools];
  return [process.version, ...files.map((file) => [file, statSync(file).ctimeMs])];
}

/** A copy of the snapshot that adds the path of each file to `opened` when the file is used. */
function recordingReads(snapshot: Snapshot, opened: Set<string>): Snapshot {
  function recorded(path: string, file: SourceFile): SourceFile {
    function open(): SourceFile {
      opened.add(path);
      return file;
    }
    return { ...file, contentId: () => open().contentId(), read: () => open().read() };
  }
  return new Map([...snapshot].map(([path, entry]) => [path, entry.type === "file" ? recorded(path, entry) : entry]));
}

/** A cache that cannot be read or written only costs time. */
function unlessBroken<Result>(use: () => Result): Result | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}
