// Finds a line of a merge checkout in the pull request's own commit, which is where a forge shows it.

import { descendsFrom, headOf, rootOfCheckout } from "./checkout.ts";
import { runGit } from "./git-program.ts";

export interface Place {
  /** From the root of the repository. */
  path: string;
  line: number;
}

export interface RequestLines {
  /** The request's newest commit. */
  commit: string;
  /** `isInRequest` is false for a line that the merge has brought. It then stands for the nearest line. */
  locate(place: Place): Place & { isInRequest: boolean };
}

/** Lines `from` of the checkout stand where the request has lines `to`. */
interface Hunk {
  from: { start: number; count: number };
  to: { start: number; count: number };
}

/** Captures the start and the length of both sides. A length of 1 is left out. */
const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;
/** Captures the status and the one or two paths of a record of `git diff --name-status -z`. */
const CHANGE = /(R\d+)\0([^\0]+)\0([^\0]+)\0|([A-Z])\0([^\0]+)\0/g;
const PLAIN_DIFF = ["diff", "--no-ext-diff", "--no-textconv", "--no-color", "--text"];

/** Returns undefined unless the checkout is a merge of `requestHead`. Only `paths` can be located. */
export async function requestLines(
  folder: string,
  requestHead: string | undefined,
  paths: readonly string[],
): Promise<RequestLines | undefined> {
  const checkedOut = requestHead && (await headOf(folder));
  if (!requestHead || !checkedOut || checkedOut === requestHead) return undefined;
  if (!(await descendsFrom(folder, checkedOut, requestHead))) return undefined;

  const root = await rootOfCheckout(folder);
  const diff = async (...args: string[]) => String(await runGit(["-C", root, ...PLAIN_DIFF, ...args]));
  const files = new Map<string, { path: string; hunks: Hunk[] } | "missing">();
  const changes = await diff("--name-status", "-z", "--find-renames", checkedOut, requestHead);
  for (const [, , renamed, newPath, status, same = ""] of changes.matchAll(CHANGE)) {
    const path = renamed ?? same;
    if (!paths.includes(path)) continue;
    if (status === "D") {
      files.set(path, "missing");
      continue;
    }
    const inRequest = newPath ?? path;
    const patch = await diff(
      "--unified=0",
      "--inter-hunk-context=0",
      `${checkedOut}:${path}`,
      `${requestHead}:${inRequest}`,
    );
    files.set(path, { path: inRequest, hunks: hunksIn(patch) });
  }

  return {
    commit: requestHead,
    locate(place) {
      const file = files.get(place.path);
      if (!file || file === "missing") return { ...place, isInRequest: !file };
      return { path: file.path, ...lineAfter(file.hunks, place.line) };
    },
  };
}

function hunksIn(patch: string): Hunk[] {
  // An empty side is given by the line before it.
  const side = (start = "", count = "1") => ({ start: Number(start) + (count === "0" ? 1 : 0), count: Number(count) });
  return [...patch.matchAll(HUNK_HEADER)].map(([, a, b, c, d]) => ({ from: side(a, b), to: side(c, d) }));
}

function lineAfter(hunks: readonly Hunk[], line: number): { line: number; isInRequest: boolean } {
  const last = hunks.findLast(({ from }) => from.start <= line);
  if (!last) return { line, isInRequest: true };
  const { from, to } = last;
  const linesPast = line - (from.start + from.count);
  if (linesPast >= 0) return { line: to.start + to.count + linesPast, isInRequest: true };
  return { line: Math.max(1, to.count === 0 ? to.start - 1 : to.start), isInRequest: false };
}
