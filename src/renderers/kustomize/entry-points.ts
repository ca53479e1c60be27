import { posix } from "node:path";
import pMap from "p-map";
import { compareText } from "../../lib/collections.ts";
import type { Select } from "../../manifest/selection.ts";
import { template } from "../../manifest/templates.ts";
import type { FileContents } from "../../model/document.ts";
import { startOf } from "../../model/finding.ts";
import { foldersAbove } from "../../model/snapshot.ts";
import type { Kustomizations } from "./index.ts";

const BUILDS_AT_ONCE = 4;
const inert = (fate: string): FileContents => ({ documents: [], findings: [], fate });

/**
 * Helm charts and kustomizations stand for their whole folders. Of a target's files, this gives those that are not to
 * be read on their own. `named` are the paths that the target spells out.
 */
export function createFolderReader({ all, chainOf, build }: Kustomizations, paths: readonly string[], select: Select) {
  const charts = paths.filter(
    (path) =>
      path.endsWith("Chart.yaml") &&
      posix.basename(path) === "Chart.yaml" &&
      ["templates", "charts"].some((inner) => select(posix.join(posix.dirname(path), inner)).length > 0),
  );
  const users = new Map(
    [...all.values()].flatMap(({ file, files, bases }) =>
      [...files, ...bases].flatMap((each) => (each === file ? [] : [[each, file] as const])),
    ),
  );

  return async (own: readonly string[], named: ReadonlySet<string>): Promise<Map<string, FileContents>> => {
    const result = new Map<string, FileContents>();
    if (all.size + charts.length === 0) return result;
    const selected = new Set(own);
    const heads = [...charts, ...all.keys()].filter((path) => selected.has(path));
    const isNamed = (head: string) => named.has(head) || named.has(posix.dirname(head));
    const folders = new Set(heads.map(posix.dirname));
    const outermost = heads.filter(
      (head) => isNamed(head) || !foldersAbove(posix.dirname(head)).some((folder) => folders.has(folder)),
    );

    const candidates = outermost
      .flatMap((head) => all.get(head) ?? [])
      .filter(({ file, isComponent }) => !isComponent && (isNamed(file) || !users.has(file)));
    const usedHere = new Set(candidates.flatMap((each) => chainOf(each).slice(1)));
    // Two that use each other are built, so that kustomize reports the cycle.
    const cyclic = heads
      .flatMap((head) => all.get(head) ?? [])
      .filter((each) => chainOf(each).some(({ bases }) => bases.includes(each.file)));
    const roots = [...new Set([...candidates.filter((each) => !usedHere.has(each)), ...cyclic])];

    const cover = (head: string, contents: FileContents) => {
      for (const path of select(posix.dirname(head)).filter((each) => !named.has(each))) result.set(path, contents);
    };
    for (const { file } of [...heads.flatMap((head) => all.get(head) ?? []), ...roots.flatMap(chainOf)])
      cover(file, inert(`not used by ${file}`));
    for (const chart of outermost.filter((head) => !all.has(head))) {
      cover(chart, { ...inert(`part of the Helm chart ${chart}`), partial: true });
      result.set(chart, template(startOf(chart), `${posix.dirname(chart)}/ is a Helm chart`));
    }
    const inputs = roots.flatMap(chainOf).flatMap(({ files }) => [...files]);
    for (const path of [...own.filter((each) => users.has(each) && !named.has(each)), ...inputs])
      result.set(path, inert(`used by ${users.get(path)}`));
    await pMap(roots, async (root) => result.set(root.file, await build(root)), { concurrency: BUILDS_AT_ONCE });
    return new Map([...result].sort(([a], [b]) => compareText(a, b)));
  };
}
