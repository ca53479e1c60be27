// Finds the files that a Kustomization's source stands for, if that source is this repository.

import { memoized, remember } from "../../lib/collections.ts";
import { type Json, listAt, stringAt, valueAt } from "../../lib/json.ts";
import { formatId, parseId } from "../../lib/kube/object.ts";
import { FOLLOWING } from "../../manifest/follow-rules.ts";
import type { FollowContext, Left } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { isListedRepository, isOurBranch, OTHER_REVISION_FIX, repositoryKey } from "../../manifest/repository-url.ts";
import { ignoreRules, sourceIgnored } from "../../manifest/selection.ts";
import type { Document } from "../../model/document.ts";
import type { Policy } from "../../model/entry-point.ts";
import { type Finding, finding } from "../../model/finding.ts";
import { showableUrl, VENDOR_FOLDER } from "../../model/remote.ts";
import { realPathIn, type Source } from "../kustomize/edited-build.ts";

export interface FluxSource extends Pick<Policy, "suspension"> {
  files: Source;
  warning?: Finding;
}

const SOURCES = "source.toolkit.fluxcd.io";
const BOOTSTRAP_SOURCE = `GitRepository.${SOURCES}/flux-system/flux-system`;

/** What Flux leaves out of every source, unless an ignore rule brings it back. */
const isLeftOutByDefault = ignoreRules(
  [
    ...[".gitignore", ".gitmodules", ".gitattributes", ".goreleaser.yml", ".sops.yaml", ".flux.yaml"],
    ...["jpg", "jpeg", "gif", "png", "wmv", "flv", "tar.gz", "zip"].map((extension) => `*.${extension}`),
    ...[".github/", ".circleci/", ".travis.yml", ".gitlab-ci.yml", "appveyor.yml", ".drone.yml", "cloudbuild.yaml"],
    ...["codeship-services.yml", "codeship-steps.yml"],
  ].join("\n"),
);

const sourcesOf = memoized((_repository: RepositoryView) => new Map<string, Promise<Source>>());

/** The repository as Flux packs it. `ignore` is that of the GitRepository. */
export function packed(repository: RepositoryView, ignore = ""): Promise<Source> {
  return remember(sourcesOf(repository), ignore, async () => {
    // A `.sourceignore` that cannot be read is reported for the whole target.
    const ignored = await sourceIgnored(repository.snapshot, repository.select);
    const verdictOn = ignoreRules(ignore);
    function isPacked(path: string): boolean {
      const verdict = path.startsWith(VENDOR_FOLDER) ? "included" : verdictOn(path);
      if (verdict) return verdict === "included";
      return !(ignored instanceof Set && ignored.has(path)) && !isLeftOutByDefault(path);
    }
    const snapshot = new Map([...repository.snapshot].filter(([path]) => isPacked(path)));
    const filesIn = (folder: string) => repository.select(folder).filter((path) => snapshot.has(path));
    return { snapshot, filesIn, realPath: realPathIn() };
  });
}

/** `reference` is a `sourceRef`, or a source of an ArtifactGenerator. */
export function sourceIdOf(reference: Json | undefined, namespace: string): string {
  return formatId({
    kind: `${stringAt(reference, "kind")}.${SOURCES}`,
    namespace: stringAt(reference, "namespace") || namespace,
    name: stringAt(reference, "name") ?? "",
  });
}

/** `folder` is what is asked of the source. If no URL tells, the source counts as ours once that folder exists here. */
export async function repositoryBehind(id: string, folder: string, context: FollowContext): Promise<FluxSource | Left> {
  const document = context.find(id);
  const { kind, namespace, name } = parseId(id);
  const label = `${kind.split(".")[0]} ${namespace}/${name}`;
  if (id !== rootSourceOf(context)) {
    if (!isThisRepository(id, folder, context)) {
      const url = stringAt(document?.value, "spec", "url");
      return {
        because: `its source ${label} ${url ? `is ${showableUrl(url)}` : "is not known to be this repository"}`,
      };
    }
    const revision = otherRevision(document, context);
    const at = document?.locate(["spec", "ref"], "key");
    if (revision && at)
      return { because: `its source ${label} reads ${revision}, and not this branch`, at, fix: OTHER_REVISION_FIX };
  }
  if (document && listAt(document.value, "spec", "include").length > 0) {
    return {
      because: `its source ${label} includes other repositories`,
      at: document.locate(["spec", "include"], "key"),
    };
  }
  const source = await packed(context.repository, stringAt(document?.value, "spec", "ignore"));
  return { files: source, ...(document && freezeOf(document, label, context)) };
}

/** People freeze a cluster by suspending or pinning its source. */
function freezeOf(document: Document, label: string, { fleet }: FollowContext): Omit<FluxSource, "files"> {
  if (valueAt(document.value, "spec", "suspend") === true) {
    return { suspension: `has the source ${label}, which is suspended in git. Resume that to have this applied` };
  }
  const revision = document.value.kind === "GitRepository" ? revisionOf(document) : "";
  if (isOurBranch(revision, fleet.branch)) return {};
  const at = { ...document.locate(["spec", "ref"], "key"), entryPoint: undefined };
  return {
    suspension: `has the source ${label}, which reads ${revision}. ${OTHER_REVISION_FIX.replace(/\.$/, "")}`,
    warning: finding(FOLLOWING.pinnedRoot, {
      at,
      message: `${label} reads ${revision}, so nothing from it is applied`,
    }),
  };
}

/** The first of these fields that is set decides. */
function revisionOf(document: Document | undefined): string {
  const fields = ["commit", "name", "semver", "tag", "branch"];
  return fields.map((field) => stringAt(document?.value, "spec", "ref", field)).find(Boolean) ?? "";
}

function rootSourceOf({ root, namespaceOf }: FollowContext): string {
  return root ? sourceIdOf(valueAt(root.value, "spec", "sourceRef"), namespaceOf(root)) : BOOTSTRAP_SOURCE;
}

function isThisRepository(id: string, folder: string, context: FollowContext): boolean {
  const { fleet, ownSources, repository } = context;
  // Flux's operator may get the repository itself as an OCI artifact.
  const isPackedRoot = id === BOOTSTRAP_SOURCE.replace("Git", "OCI");
  if (!id.startsWith("GitRepository.") && !isPackedRoot) return false;
  const urlOf = (source: string) => stringAt(context.find(source)?.value, "spec", "url");
  const [url, rootUrl] = [isPackedRoot ? undefined : urlOf(id), urlOf(rootSourceOf(context))];
  const isRootUrl = url !== undefined && rootUrl !== undefined && repositoryKey(url) === repositoryKey(rootUrl);
  if (url && fleet.repository.length > 0) return isRootUrl || isListedRepository(fleet, url);
  if (url && rootUrl && !`${url}${rootUrl}`.includes("${")) return isRootUrl;
  // Every repository has a root folder, so that proves nothing.
  const key = url ? repositoryKey(url) : id;
  if (folder !== "." && repository.select(folder).length > 0) ownSources.add(key);
  return ownSources.has(key);
}

/** Says which revision a GitRepository reads, if it is not ours. */
function otherRevision(document: Document | undefined, context: FollowContext): string | undefined {
  const revision = revisionOf(document);
  const ours = revisionOf(context.find(rootSourceOf(context))).replace(/^refs\/heads\//, "") || context.fleet.branch;
  return isOurBranch(revision, ours) ? undefined : revision;
}
