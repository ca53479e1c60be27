import { mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import type { DesiredFleet } from "../../desired/load.ts";
import { lazy } from "../../lib/collections.ts";
import { sha256 } from "../../lib/digest.ts";
import type { Snapshot, SourceFile } from "../../model/snapshot.ts";
import { prefixOf } from "../../source/checkout.ts";
import { type Context, defaultCacheDir } from "../context.ts";
import { findKustomize } from "../wiring/kustomize-program.ts";

export type Verdict = Pick<DesiredFleet, "findings" | "counts" | "isProvisional">;

/** One for each folder. It holds what `validate` prints and no manifest, so no secret. */
interface Stored {
  /** The files that the check looked into. */
  read: string[];
  verdict: Verdict;
  /** Over the program, the files and the verdict: a change to any of them is a miss. */
  seal: string;
}

/** The last verdict on a folder if nothing that it rests on has changed, or else a new one. */
export async function cachedVerdict(
  folder: string,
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
    sha256(JSON.stringify([programs(), listing, read, read.map(idOf), verdict]));

  const stored = unlessBroken(() => {
    const last: Stored = JSON.parse(readFileSync(file, "utf8"));
    return last.seal === sealOf(last) ? last.verdict : undefined;
  });
  if (stored) return stored;
  const opened = new Set<string>();
  const { findings, counts, isProvisional } = await check(noting(snapshot, opened));
  const fresh = { read: [...opened], verdict: { findings, counts } };
  if (!isProvisional) unlessBroken(() => writeFileSync(file, JSON.stringify({ ...fresh, seal: sealOf(fresh) })));
  return fresh.verdict;
}

/** None inside the checkout, where a pull request could put a verdict of its own. */
async function cacheFileOf(folder: string, context: Context): Promise<string | undefined> {
  const real = realpathSync(folder);
  const checkout = resolve(real, (await prefixOf(folder)).replace(/[^/]+/g, ".."));
  const isInside = (path: string) => join(path, sep).startsWith(join(checkout, sep));
  const cache = resolve(defaultCacheDir(context), "verdicts");
  if (isInside(cache)) return undefined;
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  return isInside(realpathSync(cache)) ? undefined : join(cache, `${sha256(real)}.json`);
}

function programsOf({ packageRoot, env }: Context) {
  const files = [join(packageRoot, "dist", "cli.js"), ...(findKustomize(env)?.slice(0, 1) ?? [])];
  return [process.version, ...files.map((file) => [file, statSync(file).ctimeMs])];
}

function noting(snapshot: Snapshot, opened: Set<string>): Snapshot {
  const noted = (path: string, entry: SourceFile): SourceFile => {
    const open = () => opened.add(path) && entry;
    return { ...entry, contentId: () => open().contentId(), read: () => open().read() };
  };
  return new Map([...snapshot].map(([path, entry]) => [path, entry.type === "file" ? noted(path, entry) : entry]));
}

/** A cache that cannot be read or written only costs time. */
function unlessBroken<Result>(use: () => Result): Result | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}
