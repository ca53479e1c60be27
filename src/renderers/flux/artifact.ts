// Works out the files of an artifact that an ArtifactGenerator copies together from this repository.

import { posix } from "node:path";
import picomatch from "picomatch";
import { lazy, memoized, remember } from "../../lib/collections.ts";
import { canonicalJson, type Json, listAt, type Path, stringAt, valueAt } from "../../lib/json.ts";
import { parseId } from "../../lib/kube/object.ts";
import { quote } from "../../lib/text.ts";
import { FOLLOWING } from "../../manifest/follow-rules.ts";
import type { FollowContext, Left } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { createSelector, fromRoot } from "../../manifest/selection.ts";
import type { Document } from "../../model/document.ts";
import { type Finding, finding } from "../../model/finding.ts";
import { VENDOR_FOLDER } from "../../model/remote.ts";
import { realPathIn, type Source } from "../kustomize/edited-build.ts";
import { type FluxSource, repositoryBehind, sourceIdOf } from "./source.ts";

const GENERATOR = "ArtifactGenerator.source.extensions.fluxcd.io";
/** Captures the alias and the path of `@alias/path`. */
const LOCATION = /^@([^/]+)\/?(.*)$/;

const artifactsOf = memoized((_repository: RepositoryView) => new Map<string, Source>());

/** `id` is that of the ExternalArtifact. */
export async function artifactBehind(id: string, context: FollowContext): Promise<FluxSource | Left | Finding> {
  const { namespace, name } = parseId(id);
  for (const generator of context.ofKind(GENERATOR).filter((each) => context.namespaceOf(each) === namespace)) {
    const index = listAt(generator.value, "spec", "artifacts").findIndex((each) => stringAt(each, "name") === name);
    if (index >= 0) return copyTogether(generator, ["spec", "artifacts", index, "copy"], context);
  }
  return { because: `no ArtifactGenerator in git names its source, the artifact ${namespace}/${name}` };
}

async function copyTogether(
  generator: Document,
  path: Path,
  context: FollowContext,
): Promise<FluxSource | Left | Finding> {
  const realPaths = new Map<string, string>();
  const sources: FluxSource[] = [];
  for (const [index, copy] of listAt(generator.value, ...path).entries()) {
    const at = (field: string) => generator.locate([...path, index, field]);
    const strategy = stringAt(copy, "strategy") ?? "Overwrite";
    if (strategy !== "Overwrite")
      return { because: `its artifact is made with the strategy ${strategy}`, at: at("strategy") };

    const from = stringAt(copy, "from") ?? "";
    const [, alias, pattern = ""] = LOCATION.exec(from) ?? [];
    const reference = listAt(generator.value, "spec", "sources").find((each) => stringAt(each, "alias") === alias);
    if (!reference)
      return finding(FOLLOWING.broken, { at: at("from"), message: `${quote(from)} names no alias of spec.sources` });
    const sourceId = sourceIdOf(reference, context.namespaceOf(generator));
    const source = await repositoryBehind(sourceId, fromRoot(picomatch.scan(pattern).base), context);
    if ("because" in source) return source;
    sources.push(source);

    const copies = copiesOf(copy, pattern, source.files);
    const isOptional = valueAt(copy, "optional") === true;
    if (copies.length === 0 && !isOptional)
      return finding(FOLLOWING.broken, { at: at("from"), message: `${quote(from)} matches no file` });
    for (const [to, real] of copies) realPaths.set(to, real);
  }
  const { repository } = context;
  const files = remember(artifactsOf(repository), canonicalJson([...realPaths]), () => asSource(realPaths, repository));
  return { ...sources.find(({ suspension }) => suspension), files };
}

/** Pairs each path in the artifact with the file that it is a copy of. It works like `cp -r`. */
function copiesOf(copy: Json, pattern: string, source: Source): [string, string][] {
  const [, , to = ""] = LOCATION.exec(stringAt(copy, "to") ?? "") ?? [];
  const { base, isGlob } = picomatch.scan(pattern);
  const from = fromRoot(base);
  const matches = isGlob ? picomatch(pattern, { dot: true }) : () => true;
  const excludes = listAt(copy, "exclude").map((each) => picomatch(String(each) || "/", { dot: true }));

  function nameInArtifact(file: string): string {
    if (isGlob) return posix.join(to, pattern === `${base}/**` ? posix.relative(from, file) : file);
    const isRenamed = file === from && to !== "" && !to.endsWith("/");
    return isRenamed ? to : posix.join(to, from === "." ? file : posix.relative(posix.dirname(from), file));
  }

  const isExcluded = (file: string) =>
    excludes.some((excluded) =>
      [file, posix.relative(from, file), posix.basename(file)].some((name) => name && excluded(name)),
    );
  return source
    .filesIn(from)
    .filter((file) => matches(file) && !isExcluded(file))
    .map((file) => [fromRoot(nameInArtifact(file)), file]);
}

function asSource(realPaths: ReadonlyMap<string, string>, repository: RepositoryView): Source {
  const snapshot = new Map([...repository.snapshot].filter(([path]) => path.startsWith(VENDOR_FOLDER)));
  for (const [path, real] of realPaths) {
    const entry = repository.snapshot.get(real);
    // A content id holds only for one path.
    if (entry?.type === "file") snapshot.set(path, { ...entry, contentId: () => `${real} ${entry.contentId()}` });
    else if (entry) snapshot.set(path, entry);
  }
  const select = lazy(() => createSelector([...realPaths.keys()]));
  return { snapshot, filesIn: (folder) => select()(folder), realPath: realPathIn(realPaths) };
}
