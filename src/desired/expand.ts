// Puts in the place of each set the objects that it stands for, and keeps its template from being applied on its own.

import { memoized } from "../lib/collections.ts";
import type { Expander, Expansion } from "../manifest/expander.ts";
import { FLEET_TYPE } from "../manifest/fleet-config.ts";
import { joinReadings } from "../manifest/follower.ts";
import type { RepositoryView } from "../manifest/renderer.ts";
import type { Document, FileContents } from "../model/document.ts";
import type { Finding } from "../model/finding.ts";
import type { Traits } from "../model/traits.ts";
import type { TargetFiles } from "./target-files.ts";

type Files = TargetFiles["files"];

export interface Expanders {
  expanders: readonly Expander[];
  traits: Traits;
  shape(schema: string, document: Document): readonly Finding[];
}

export interface SetReader {
  expand(files: Files): Promise<Files>;
  /** Call this once all targets are expanded: a template may lie in the paths of a target that lacks its set. */
  withoutTemplates(files: Files): Files;
}

export function expanderOf(expanders: readonly Expander[], { value }: Document): Expander | undefined {
  return value.apiVersion === FLEET_TYPE.apiVersion ? expanders.find(({ kind }) => kind === value.kind) : undefined;
}

const hasOwnKinds = memoized(({ documents }: FileContents) =>
  documents.some(({ value }) => value.apiVersion === FLEET_TYPE.apiVersion),
);

export function createSetReader({ expanders, traits, shape }: Expanders, repository: RepositoryView): SetReader {
  const templates = new Map<string, FileContents>();

  async function expandFile(entry: string, contents: FileContents, files: Map<string, FileContents | undefined>) {
    const others: Document[] = [];
    const expansions: Expansion[] = [];
    for (const document of contents.documents) {
      const expander = expanderOf(expanders, document);
      if (!expander) others.push(document);
      else
        expansions.push(
          await expander.expand(document, { repository, traits, shape: (set) => shape(expander.schema, set) }),
        );
    }
    const asInput = { documents: [], findings: [], consumedBy: { entry, note: `used by ${entry}` } };
    for (const path of expansions.flatMap(({ consumed }) => consumed)) templates.set(path, asInput);
    for (const path of expansions.flatMap(({ inputs }) => inputs)) {
      if (!files.has(path)) files.set(path, asInput);
    }
    files.set(entry, joinReadings([{ ...contents, documents: others }, ...expansions]));
  }

  return {
    async expand(files) {
      const withSets: [string, FileContents][] = [];
      files.forEach((contents, path) => {
        if (!contents || !hasOwnKinds(contents)) return;
        if (contents.documents.some((each) => expanderOf(expanders, each))) withSets.push([path, contents]);
      });
      if (withSets.length === 0) return files;
      const expanded = new Map(files);
      for (const [path, contents] of withSets) await expandFile(path, contents, expanded);
      return expanded;
    },
    withoutTemplates(files) {
      if (templates.size === 0) return files;
      // What an entry point applies stays, whatever else reads the file.
      const isFollowed = (contents: FileContents | undefined) => contents?.documents.some(({ origin }) => origin);
      return new Map([...files].map(([path, own]) => [path, isFollowed(own) ? own : (templates.get(path) ?? own)]));
    },
  };
}
