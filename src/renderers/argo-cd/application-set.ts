// Follows an ApplicationSet with list and git directory generators, by generating its Applications.

import { posix } from "node:path";
import picomatch from "picomatch";
import { memoized } from "../../lib/collections.ts";
import { type Json, type JsonObject, listAt, objectAt, type Path, stringAt, valueAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { type FollowContext, type Followed, joinReadings, type Left, nameOf } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import type { Document } from "../../model/document.ts";
import type { Location } from "../../model/finding.ts";
import { isMarkedToKeep } from "../../model/marks.ts";
import { foldersAbove } from "../../model/snapshot.ts";
import type { FollowApplication } from "./application.ts";
import { FINALIZER } from "./policy.ts";
import { whyForeign } from "./sources.ts";
import { fillTemplate } from "./template.ts";

/** These are the patterns of Go's `path.Match`. */
const GLOB_OPTIONS = { noglobstar: true, nobrace: true, noextglob: true, nonegate: true };
/** The other fields of these generators change which Applications there are, or what they hold. */
const KNOWN_FIELDS = { list: ["elements"], git: ["repoURL", "revision", "directories", "requeueAfterSeconds"] };

const visibleFolders = memoized(({ paths }: RepositoryView) =>
  [...new Set(paths.flatMap(foldersAbove))].filter((folder) => !/(?:^|\/)\./.test(folder)).sort(),
);

/** If one of its Applications cannot be followed, the whole set is left, because its controller would make them all. */
export async function followSet(
  entry: Document,
  context: FollowContext,
  follow: FollowApplication,
): Promise<Followed | Left> {
  const spec = objectAt(entry.value, "spec");
  const field = ["templatePatch", "strategy"].find(
    (each) => spec[each] && stringAt(spec, each, "type") !== "AllAtOnce",
  );
  if (field) return { because: `it has a ${field}`, at: entry.locate(["spec", field], "key") };

  const applications: Document[] = [];
  for (const index of listAt(spec, "generators").keys()) {
    const generated = generate(entry, ["spec", "generators", index], context);
    if ("because" in generated) return generated;
    applications.push(...generated);
  }
  const results: (Followed | Left)[] = [];
  for (const application of applications) results.push(await follow(application, context));
  const left = results.find((result) => "because" in result);
  if (left) {
    const name = nameOf(applications[results.indexOf(left)]?.value ?? {});
    const remotes = results.flatMap((result) => result.remotes ?? []);
    return { ...left, because: `its Application ${name} cannot be followed: ${left.because}`, remotes };
  }

  const keepsApplications = ["create-only", "create-update"].includes(
    stringAt(spec, "syncPolicy", "applicationsSync") ?? "",
  );
  const keepsOrphans = isMarkedToKeep(entry.value as KubeObject);
  const policy = {
    dependsOn: [],
    awaits: "all" as const,
    keepsDropped: keepsApplications,
    keepsOrphans,
  };
  return { ...joinReadings([{ documents: applications }]), policy, sources: [] };
}

function generate(entry: Document, path: Path, context: FollowContext): Document[] | Left {
  const generator = objectAt(entry.value, ...path);
  const at = (...rest: Path) => entry.locate([...path, ...rest], "key");
  const type =
    Object.keys(generator).find((key) => key !== "list" && key !== "git") ?? (generator.git ? "git" : "list");
  if (type !== "list" && type !== "git") {
    return {
      because: type === "selector" ? "a generator has a selector" : `it uses the ${type} generator`,
      at: at(type),
    };
  }
  const extra = Object.keys(objectAt(generator, type)).find((key) => !KNOWN_FIELDS[type].includes(key));
  if (extra) return { because: `its ${type} generator has ${extra}`, at: at(type, extra) };

  const isGo = valueAt(entry.value, "spec", "goTemplate") === true;
  const parameterSets =
    type === "git"
      ? folderParameters(objectAt(generator.git), isGo, context, () => at("git", "revision"))
      : listAt(generator, "list", "elements");
  if ("because" in parameterSets) return parameterSets;
  const applications: Document[] = [];
  for (const parameters of parameterSets) {
    const filled = fillTemplate(objectAt(entry.value, "spec", "template"), objectAt(parameters), isGo);
    if ("refused" in filled) {
      return {
        because: `its template has ${filled.refused}, which is not evaluated`,
        at: entry.locate(["spec", "template", ...filled.path]),
      };
    }
    applications.push(applicationOf(entry, filled.value, context.namespaceOf(entry)));
  }
  return applications;
}

/** An exclusion wins wherever it stands. */
function folderParameters(git: JsonObject, isGo: boolean, context: FollowContext, at: () => Location): Json[] | Left {
  const rules = listAt(git, "directories").map((rule) => ({
    matches: picomatch(stringAt(rule, "path") || "/", GLOB_OPTIONS),
    excludes: valueAt(rule, "exclude") === true,
  }));
  const folders = visibleFolders(context.repository).filter((folder) => {
    const matching = rules.filter(({ matches }) => matches(folder));
    return matching.length > 0 && !matching.some(({ excludes }) => excludes);
  });
  const foreign = whyForeign(
    { url: stringAt(git, "repoURL") ?? "", revision: stringAt(git, "revision") ?? "", paths: folders, at },
    context,
  );
  return foreign ?? folders.map((folder) => parametersOf(folder, isGo));
}

function parametersOf(path: string, isGo: boolean): JsonObject {
  const segments = path.split("/");
  const basename = posix.basename(path);
  const basenameNormalized = basename
    .toLowerCase()
    .replace(/[^a-z\d.-]/g, "-")
    .replace(/^[.-]+|[.-]+$/g, "");
  if (isGo) return { path: { path, basename, basenameNormalized, segments } };
  const indexed = segments.map((segment, index) => [`path[${index}]`, segment]);
  return {
    path,
    "path.basename": basename,
    "path.basenameNormalized": basenameNormalized,
    ...Object.fromEntries(indexed),
  };
}

function applicationOf(set: Document, template: JsonObject, namespace: string): Document {
  const written = objectAt(template, "metadata");
  const cascades =
    !written.finalizers && valueAt(set.value, "spec", "syncPolicy", "preserveResourcesOnDeletion") !== true;
  const metadata = { ...written, namespace, ...(cascades && { finalizers: [FINALIZER] }) };
  const { origin: _origin, sourceText: _sourceText, ...rest } = set;
  return {
    ...rest,
    value: { apiVersion: set.value.apiVersion, kind: "Application", metadata, spec: template.spec ?? {} },
    locate: (path, part) => set.locate(["spec", "template", ...path], part),
  };
}
