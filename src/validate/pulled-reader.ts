// Finds the pulled schema files that a target needs, and parses each of them once for as long as it does not change.

import { remember } from "../lib/collections.ts";
import { type Finding, finding, startOf } from "../model/finding.ts";
import { PULLED_SCHEMAS } from "../model/fleet.ts";
import { contentIdOf, type Snapshot, type SourceFile } from "../model/snapshot.ts";
import type { CrdSupport, SchemaSource } from "./crds.ts";
import { SHAPE } from "./rules.ts";
import { BUILT_IN_SCHEMAS } from "./schema.ts";

/** The content id of each file that was looked for, by path. It is undefined for a file that is not there. */
export type PulledFiles = ReadonlyMap<string, string | undefined>;

/** Reads the file of the built-in kinds, and the files of these API groups. */
export type ReadPulledSchemas = (
  groups: Iterable<string>,
  targetName: string,
  snapshot: Snapshot,
) => Promise<{ sources: SchemaSource[]; files: PulledFiles }>;

/** Gives the very same source for the same content, for as long as any load uses it. */
export function createPulledReader(loadCrdSupport: () => Promise<CrdSupport>): ReadPulledSchemas {
  const parsed = new Map<string, Map<string, WeakRef<SchemaSource>>>();

  async function sourceIn(path: string, fileName: string, entry: SourceFile): Promise<SchemaSource> {
    const versions = remember(parsed, path, () => new Map<string, WeakRef<SchemaSource>>());
    const known = versions.get(entry.contentId())?.deref();
    if (known) return known;
    const { compile } = await loadCrdSupport();
    // This module needs the schema compiler, so it too is imported only on demand.
    const { parsePulledFile } = await import("./pulled.ts");
    const kinds = parsePulledFile(fileName, Buffer.from((await entry.read()) ?? "").toString(), compile);
    const source = kinds ? { kinds, findings: [] } : { kinds: [], findings: [invalidFile(path)] };
    versions.set(entry.contentId(), new WeakRef(source));
    return source;
  }

  return async (groups, targetName, snapshot) => {
    const sources: SchemaSource[] = [];
    const files = new Map<string, string | undefined>();
    for (const fileName of [BUILT_IN_SCHEMAS, ...Array.from(groups, (group) => `${group}.json`)]) {
      const path = `${PULLED_SCHEMAS}${targetName}/${fileName}`;
      const entry = snapshot.get(path);
      files.set(path, contentIdOf(entry));
      if (entry?.type === "file") sources.push(await sourceIn(path, fileName, entry));
    }
    return { sources, files };
  };
}

function invalidFile(path: string): Finding {
  return finding(SHAPE.invalidCrd, {
    at: startOf(path),
    message: "this is not a file of pulled schemas",
    fix: "Run fleetwright schemas pull again.",
  });
}
