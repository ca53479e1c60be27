// Runs the renderers for a target. A job runs again only when its inputs or its parameters have changed.

import { posix } from "node:path";
import pMap from "p-map";
import { compareText } from "../lib/collections.ts";
import { digest } from "../lib/digest.ts";
import { contentIdsOf, createContentCache } from "../manifest/content-cache.ts";
import type { Renderer, Rendering, RenderJob, RepositoryView, TargetView } from "../manifest/renderer.ts";
import type { ConsumedBy, FileContents } from "../model/document.ts";
import { foldersAbove, type Snapshot } from "../model/snapshot.ts";

/**
 * Gives the contents of the files that the renderers take. The caller reads the target's other files as they are.
 * `files` are the target's files, and `named` are the paths that its settings name exactly.
 */
export type RenderTarget = (files: readonly string[], named: ReadonlySet<string>) => Promise<Map<string, FileContents>>;

export type OpenRenderers = (repository: RepositoryView) => Promise<RenderTarget>;

const JOBS_AT_ONCE = 4;

export function createRenderRunner(renderers: readonly Renderer[]): OpenRenderers {
  const cache = createContentCache<FileContents>((contents) => !contents.isProvisional);

  function runCached(job: RenderJob, snapshot: Snapshot): Promise<FileContents> {
    return cache(`${digest(job.parameters)} ${job.entry}`, digest(contentIdsOf(job.inputs, snapshot)), job.run);
  }

  return async (repository) => {
    const entryPoints: string[] = [];
    for (const renderer of renderers) entryPoints.push(...(await renderer.entryPoints(repository)));

    return async (files, named) => {
      if (entryPoints.length === 0) return new Map();
      const target = viewOf(repository, entryPoints, new Set(files), named);
      const renderings = await Promise.all(renderers.map((renderer) => renderer.find(target)));
      const contents = consumedFiles(renderings, target);
      const run = async (job: RenderJob) => contents.set(job.entry, await runCached(job, repository.snapshot));
      await pMap(jobsToRun(renderings), run, { concurrency: JOBS_AT_ONCE });
      return new Map([...contents].sort(([a], [b]) => compareText(a, b)));
    };
  };
}

function viewOf(
  repository: RepositoryView,
  entryPoints: readonly string[],
  files: ReadonlySet<string>,
  named: ReadonlySet<string>,
): TargetView {
  const entryFolders = new Set(entryPoints.filter((entry) => files.has(entry)).map(posix.dirname));
  const isNamed = (entry: string) => named.has(entry) || named.has(posix.dirname(entry));
  const isNested = (entry: string) => foldersAbove(posix.dirname(entry)).some((folder) => entryFolders.has(folder));
  return { repository, files, named, isNamed, isTopLevel: (entry) => isNamed(entry) || !isNested(entry) };
}

/** The more exact claim on a file wins: first whole folders, then the inputs of jobs, then single files. */
function consumedFiles(renderings: readonly Rendering[], { repository, named }: TargetView): Map<string, FileContents> {
  const contents = new Map<string, FileContents>();
  for (const { folder, isSkipped, ...consumedBy } of renderings.flatMap(({ folders }) => folders)) {
    const consumed = isSkipped ? { ...withoutObjects(consumedBy), partial: true } : withoutObjects(consumedBy);
    for (const path of repository.select(folder)) {
      if (!named.has(path)) contents.set(path, consumed);
    }
  }
  for (const { entry, inputs } of renderings.flatMap(({ jobs }) => jobs)) {
    for (const path of inputs) contents.set(path, withoutObjects({ entry, note: `used by ${entry}` }));
  }
  for (const { files } of renderings) {
    for (const [path, consumedBy] of files) contents.set(path, withoutObjects(consumedBy));
  }
  return contents;
}

function withoutObjects(consumedBy: ConsumedBy): FileContents {
  return { documents: [], findings: [], consumedBy };
}

/** An entry point that another renderer reads as a plain file is not rendered. */
function jobsToRun(renderings: readonly Rendering[]): RenderJob[] {
  return renderings.flatMap((rendering) => {
    const others = renderings.filter((other) => other !== rendering);
    return rendering.jobs.filter(({ entry }) => !others.some(({ files }) => files.has(entry)));
  });
}
