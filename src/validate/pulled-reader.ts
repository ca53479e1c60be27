// Finds the pulled schema files that a target needs, and parses each of them once for as long as it does not change.

import { groupOf } from "../lib/kube/object.ts";
import type { Document } from "../model/document.ts";
import { type Finding, finding, startOf } from "../model/finding.ts";
import { PULLED_SCHEMAS } from "../model/fleet.ts";
import type { Snapshot, SourceFile } from "../model/snapshot.ts";
import type { KindSchema } from "./bundled.ts";
import type { CrdSupport, SchemaSource } from "./crds.ts";
import { SHAPE } from "./rules.ts";
import { BUILT_IN_SCHEMAS } from "./schema.ts";

/** Reads the file of the built-in kinds, and the files of those API groups that the documents use. */
export type ReadPulledSchemas = (
  documents: readonly Document[],
  targetName: string,
  snapshot: Snapshot,
) => Promise<SchemaSource[]>;

export function createPulledReader(loadCrdSupport: () => Promise<CrdSupport>): ReadPulledSchemas {
  const parsedByPath = new Map<string, { contentId: string; kinds: KindSchema[] | undefined }>();

  /** Returns undefined if the file is not one of pulled schemas. */
  async function kindsIn(path: string, fileName: string, entry: SourceFile): Promise<KindSchema[] | undefined> {
    const { compile } = await loadCrdSupport();
    // This module needs the schema compiler, so it too is imported only on demand.
    const { parsePulledFile } = await import("./pulled.ts");
    const contentId = entry.contentId();
    const cached = parsedByPath.get(path);
    if (cached?.contentId === contentId) return cached.kinds;
    const bytes = await entry.read();
    const kinds = parsePulledFile(fileName, Buffer.from(bytes ?? "").toString(), compile);
    parsedByPath.set(path, { contentId, kinds });
    return kinds;
  }

  return async (documents, targetName, snapshot) => {
    const groupFiles = new Set(documents.map(({ value }) => `${groupOf(value.apiVersion)}.json`));
    const sources: SchemaSource[] = [];
    for (const fileName of [BUILT_IN_SCHEMAS, ...groupFiles]) {
      const path = `${PULLED_SCHEMAS}${targetName}/${fileName}`;
      const entry = snapshot.get(path);
      if (entry?.type !== "file") continue;
      const kinds = await kindsIn(path, fileName, entry);
      if (kinds) sources.push({ kinds, findings: [] });
      else sources.push({ kinds: [], findings: [invalidFile(path)] });
    }
    return sources;
  };
}

function invalidFile(path: string): Finding {
  return finding(SHAPE.invalidCrd, {
    at: startOf(path),
    message: "this is not a file of pulled schemas",
    fix: "Run fleetwright schemas pull again.",
  });
}
