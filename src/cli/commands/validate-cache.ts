// Keeps what `validate` has learned of a folder: its last verdict, and the files that need no second reading.

import { mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import type { DesiredFleet } from "../../desired/fleet.ts";
import type { Loader, Saved } from "../../desired/load.ts";
import { memoized } from "../../lib/collections.ts";
import { sha256 } from "../../lib/digest.ts";
import type { Snapshot, SourceFile } from "../../model/snapshot.ts";
import { prefixOf } from "../../source/checkout.ts";
import { stampOf } from "../../source/working-tree.ts";
import { type Context, defaultCacheDir } from "../context.ts";
import type { FollowFlag } from "../flags.ts";
import { findHelm, findKustomize } from "../wiring/programs.ts";

export type Verdict = Pick<DesiredFleet, "findings" | "counts" | "unfollowed" | "isProvisional">;

/** It holds what `validate` prints. A file is known by its stamp, as a hash would let a reader test guesses at a secret. */
interface StoredVerdict {
  /** A hash of the paths of all files, and of `--follow`. */
  listing: string;
  /** The path and the stamp of each file that the check looked into. */
  stamps: [string, string][];
  verdict: Verdict;
}

interface CacheFile {
  /** Undefined if it is missing, is damaged, or was written with other programs. */
  read(): string | undefined;
  write(text: string): void;
}

/** No file of `snapshot` may have been read yet, because a stamp vouches only for what is read after it. */
export async function cachedVerdict(
  { folder, follow = false }: FollowFlag & { folder: string },
  snapshot: Snapshot,
  context: Context,
  loaderWith: (saved?: Saved) => Promise<Loader>,
): Promise<Verdict> {
  const cache = await cacheOf(folder, context).catch(() => undefined);
  if (!cache) return (await loaderWith()).load(snapshot);
  const paths = [...snapshot].map(([path, entry]) => [path, entry.type === "file" ? entry.realPath : [entry.cause]]);
  const listing = sha256(JSON.stringify([follow, paths]));
  const stampAt = memoized((path: string) => {
    const entry = snapshot.get(path);
    return entry?.type === "file" ? stampOf(folder, entry) : undefined;
  }, new Map<string, string | undefined>());

  const last: StoredVerdict | null = JSON.parse(cache.verdict.read() ?? "null");
  if (last?.listing === listing && last.stamps.every(([path, stamp]) => stampAt(path) === stamp)) return last.verdict;

  const opened = new Map<string, string | undefined>();
  function open(path: string): string | undefined {
    const stamp = stampAt(path);
    opened.set(path, stamp);
    return stamp;
  }

  // This needs the code that reads manifests, which a run without any edit does not load.
  const { openSavedFiles } = await import("./validate-saved.ts");
  const files = openSavedFiles(folder, cache.files.read() ?? "", open);
  const loader = await loaderWith(files);
  const desired = await loader.load(recordingReads(snapshot, open));
  cache.files.write(files.textAfter(desired, loader.traits));

  const { findings, counts, unfollowed = 0, isProvisional } = desired;
  const verdict = { findings, counts, unfollowed };
  const isRepeatable = !isProvisional && ![...opened.values()].includes(undefined);
  if (isRepeatable) cache.verdict.write(JSON.stringify({ listing, stamps: [...opened], verdict }));
  return verdict;
}

/** Undefined if the cache lies inside the checkout, where a pull request could put a verdict of its own. */
async function cacheOf(folder: string, context: Context): Promise<Record<"verdict" | "files", CacheFile> | undefined> {
  const real = realpathSync(folder);
  const upToRoot = (await prefixOf(folder)).replace(/[^/]+/g, "..");
  const checkout = resolve(real, upToRoot);
  const isInside = (path: string) => join(path, sep).startsWith(join(checkout, sep));
  const cache = resolve(defaultCacheDir(context), "verdicts");
  if (isInside(cache)) return undefined;
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  if (isInside(realpathSync(cache))) return undefined;
  const programs = JSON.stringify(programsOf(context));
  const named = (extension: string) => sealedFile(join(cache, `${sha256(real)}.${extension}`), programs + extension);
  return { verdict: named("json"), files: named("files") };
}

/** The file's first line is a hash of the rest, and of the `origin` for which it holds. */
function sealedFile(path: string, origin: string): CacheFile {
  const sealOf = (body: Uint8Array) => sha256(origin + sha256(body));
  return {
    read: () =>
      unlessBroken(() => {
        const bytes = readFileSync(path);
        const endOfSeal = bytes.indexOf("\n");
        const body = bytes.subarray(endOfSeal + 1);
        return bytes.toString("utf8", 0, endOfSeal) === sealOf(body) ? body.toString() : undefined;
      }),
    write(text) {
      const body = Buffer.from(text);
      unlessBroken(() => writeFileSync(path, Buffer.concat([Buffer.from(`${sealOf(body)}\n`), body]), { mode: 0o600 }));
    },
  };
}

/** Identifies the installed fleetwright, Node, kustomize and helm. */
function programsOf({ packageRoot, env }: Context) {
  const tools = [findKustomize(env), findHelm(env)].flatMap((program) => program?.path ?? []);
  const files = [join(packageRoot, "dist", "cli.js"), ...tools];
  return [process.version, ...files.map((file) => [file, statSync(file).ctimeMs])];
}

/** A copy of the snapshot that calls `open` before a file is used. */
function recordingReads(snapshot: Snapshot, open: (path: string) => void): Snapshot {
  function recorded(path: string, file: SourceFile): SourceFile {
    function opened(): SourceFile {
      open(path);
      return file;
    }
    return {
      type: "file",
      realPath: file.realPath,
      contentId: () => opened().contentId(),
      read: () => opened().read(),
    };
  }
  const copy = new Map(snapshot);
  snapshot.forEach((entry, path) => {
    if (entry.type === "file") copy.set(path, recorded(path, entry));
  });
  return copy;
}

/** A cache that cannot be read or written only costs time. */
function unlessBroken<Result>(use: () => Result): Result | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}
