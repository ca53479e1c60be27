import { posix } from "node:path";
import { groupBy, remember } from "../lib/collections.ts";
import { messageOf, OperationalError } from "../lib/errors.ts";
import { quote } from "../lib/text.ts";
import { MAX_FILE_BYTES, type Snapshot } from "../model/snapshot.ts";
import { runGit } from "./git-program.ts";
import { type RawEntry, resolveLinks, SUBMODULE } from "./links.ts";

interface Listed {
  mode: string;
  oid: string;
  size: number;
  path: string;
}

/**
 * A folder of the user's checkout as it was at a revision. This uses the git program, because
 * isomorphic-git knows neither `HEAD~1` nor linked worktrees, partial clones or alternates.
 */
export async function readBaseRevision(folder: string, revision: string): Promise<Snapshot> {
  const listed = await listTree(folder, revision);
  // One process reads all files of an extension: one each would take seconds, and other files are never asked for.
  const batchOf = ({ mode, path }: Listed) => (mode === "120000" ? "link" : posix.extname(path));
  const readable = listed.filter(({ size }) => size <= MAX_FILE_BYTES);
  const batches = groupBy(readable, batchOf);
  const loaded = new Map<string, Promise<Map<string, Buffer>>>();
  const read = async (entry: Listed) => {
    const batch = batchOf(entry);
    return (await remember(loaded, batch, () => readBlobs(folder, batches.get(batch) ?? []))).get(entry.oid);
  };

  const raw = new Map<string, RawEntry>();
  for (const entry of listed) {
    const { mode, path, oid } = entry;
    if (mode === "160000") raw.set(path, SUBMODULE);
    else if (mode === "120000") raw.set(path, { type: "link", target: String(await read(entry)) });
    else raw.set(path, { type: "file", realPath: path, contentId: () => oid, read: () => read(entry) });
  }
  return resolveLinks(raw);
}

async function listTree(folder: string, revision: string): Promise<Listed[]> {
  const listing = await runGit(["-C", folder, "ls-tree", "-r", "-z", "--long", "--end-of-options", revision]).catch(
    (cause) => {
      const advice = "Give a commit that this checkout has.";
      throw new OperationalError(`Cannot read the base revision ${quote(revision)}: ${messageOf(cause)}. ${advice}`, {
        cause,
      });
    },
  );
  return Array.from(
    String(listing).matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g),
    ([, mode = "", oid = "", size, path = ""]) => ({
      mode,
      oid,
      size: Number(size),
      path,
    }),
  );
}

async function readBlobs(folder: string, entries: readonly Listed[]): Promise<Map<string, Buffer>> {
  const input = entries.map(({ oid }) => `${oid}\n`).join("");
  const output = await runGit(["-C", folder, "cat-file", "--batch"], { input });
  let end = -1;
  return new Map(
    entries.map(({ oid, size }) => {
      const start = output.indexOf("\n", end + 1) + 1;
      end = start + size;
      return [oid, output.subarray(start, end)];
    }),
  );
}
