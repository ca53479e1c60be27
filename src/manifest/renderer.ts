// The contract of a renderer: a tool that turns several files into objects. `renderers/index.ts` lists them.

import type { Json } from "../lib/json.ts";
import type { ConsumedBy, FileContents } from "../model/document.ts";
import type { RuleInfo } from "../model/finding.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Interpret } from "./documents.ts";
import type { Select } from "./selection.ts";
import type { Decrypt } from "./sops.ts";

export interface Renderer {
  name: string;
  /** The rules that its findings use, beside those of manifest/rules.ts. */
  rules: readonly RuleInfo[];
  /** The files that each describe one rendering. Such a file stands for its whole folder. */
  entryPoints(repository: RepositoryView): Promise<readonly string[]>;
  /** Says what to render for one target. It may read documents, and runs no program. */
  find(target: TargetView): Promise<Rendering>;
}

/** One snapshot. The same object is passed for each of its targets, so a renderer can keep what it has read. */
export interface RepositoryView {
  snapshot: Snapshot;
  /** Every file that could hold manifests, including the excluded ones. */
  paths: readonly string[];
  excluded: ReadonlySet<string>;
  select: Select;
  /** Finds the objects in a renderer's output. */
  interpret: Interpret;
  /** Undefined for a command that must decrypt nothing. */
  decrypt: Decrypt | undefined;
}

export interface TargetView {
  repository: RepositoryView;
  /** The files in the target's paths, without the excluded ones. */
  files: ReadonlySet<string>;
  /** The files and folders that the target's `paths` name exactly. */
  named: ReadonlySet<string>;
  /** Whether the target's `paths` name this entry point or its folder. */
  isNamed(entry: string): boolean;
  /** Whether it is named, or else lies below no folder with another entry point, of whichever renderer. */
  isTopLevel(entry: string): boolean;
}

export interface Rendering {
  jobs: readonly RenderJob[];
  /** No file in these folders is applied on its own, unless the target names that file. */
  folders: readonly ConsumedFolder[];
  /** Single files that are not applied on their own. For an input of a job, this replaces the default note. */
  files: ReadonlyMap<string, ConsumedBy>;
}

export interface ConsumedFolder extends ConsumedBy {
  folder: string;
  /** Its files may hold objects that nobody renders. */
  isSkipped?: boolean;
}

export interface RenderJob {
  /** It becomes the `file` of the rendered objects. */
  entry: string;
  /** Every file that the result depends on. They are never applied on their own. */
  inputs: readonly string[];
  /** Everything else that the result depends on, such as values or variables. */
  parameters: Json;
  run(): Promise<FileContents>;
}
