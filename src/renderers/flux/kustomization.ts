// Follows one Flux Kustomization: finds its source, builds its path, and substitutes its variables.

import { posix } from "node:path";
import { type Json, type JsonObject, listAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import { quote } from "../../lib/text.ts";
import { mayBeEncrypted } from "../../manifest/encrypted.ts";
import { FOLLOWING } from "../../manifest/follow-rules.ts";
import { type FollowContext, type Followed, joinReadings, type Left, type Reading } from "../../manifest/follower.ts";
import { READING } from "../../manifest/rules.ts";
import { adviceOnFolder, fromRoot } from "../../manifest/selection.ts";
import type { Document } from "../../model/document.ts";
import { type Finding, finding, startOf } from "../../model/finding.ts";
import type { Source } from "../kustomize/edited-build.ts";
import type { Toolkit } from "../kustomize/toolkit.ts";
import { artifactBehind } from "./artifact.ts";
import { buildFolder } from "./build.ts";
import { clusterOf, policyOf } from "./policy.ts";
import { VARIABLES } from "./rules.ts";
import { repositoryBehind, sourceIdOf } from "./source.ts";
import { substituted } from "./substitute.ts";
import { mentioned, variablesOf } from "./variables.ts";

/** By field: what happens in its place. */
const IGNORED_FIELDS = {
  healthCheckExprs: "health is judged by the objects' usual conditions",
  ignore: "list these fields under spec.ignore in fleetwright.yaml",
};

export function folderOf(value: Json): string {
  return fromRoot(stringAt(value, "spec", "path") ?? "");
}

export async function followKustomization(
  entry: Document,
  context: FollowContext,
  toolkit: Toolkit,
): Promise<Followed | Left> {
  const spec = objectAt(entry.value, "spec");
  const namespace = context.namespaceOf(entry);
  const [unknown] = mentioned(entry.unknownVariables ?? [], JSON.stringify([spec.path, spec.sourceRef]));
  if (unknown) return { because: `its path or source depends on the variable ${unknown}, whose value is not in git` };
  if (!stringAt(spec, "sourceRef", "name")) return { because: "it names no source" };

  const folder = folderOf(entry.value);
  const sourceId = sourceIdOf(spec.sourceRef, namespace);
  const isArtifact = stringAt(spec, "sourceRef", "kind") === "ExternalArtifact";
  const found = await (isArtifact ? artifactBehind(sourceId, context) : repositoryBehind(sourceId, folder, context));
  if ("because" in found) return found;
  const about = {
    policy: policyOf(entry, namespace, "rule" in found ? undefined : found.suspension),
    cluster: clusterOf(spec, namespace),
  };
  const failedWith = (error: Finding) => ({
    ...about,
    sources: [],
    ...joinReadings([{ findings: [error], partial: true }]),
  });
  if ("rule" in found) return failedWith(found);
  const { files: source, warning } = found;

  const files = source.filesIn(folder);
  const [firstFile] = files;
  if (firstFile === undefined || firstFile === folder) return failedWith(missingFolder(entry, source));
  if (files.every((file) => context.repository.excluded.has(source.realPath(file)))) {
    return { because: "its folder is listed under spec.exclude" };
  }
  const at = () => entry.locate(["spec", "path"]);
  const built = await buildFolder({ source, folder, entry, at }, toolkit, context.repository);
  const left = spec.decryption ? encryptedWhole(built) : undefined;
  if (left) return left;
  const realFolder = source.realPath(firstFile).slice(0, -posix.relative(folder, firstFile).length);
  return {
    ...about,
    sources: [fromRoot(realFolder)],
    ...joinReadings([afterBuild(built, entry, context), { findings: warning ? [warning] : [] }]),
  };
}

function missingFolder(entry: Document, source: Source): Finding {
  const folder = folderOf(entry.value);
  return finding(FOLLOWING.broken, {
    at: entry.locate(["spec", "path"]),
    message: `the folder ${quote(stringAt(entry.value, "spec", "path") ?? "")} does not exist in its source`,
    fix:
      adviceOnFolder(folder, source.snapshot.keys()) ??
      "Correct the path. Check also that no .sourceignore leaves the folder out.",
  });
}

/** Flux also decrypts whole files: those of a generator, and those inside a Secret. We decrypt only values. */
function encryptedWhole({ findings, documents }: Reading): Left | undefined {
  const fix = "Keep Flux running for it, or write the Secret as a manifest and encrypt only its values.";
  const refused = findings.find(({ rule }) => rule === READING.encrypted.id);
  if (refused) return { because: `${refused.file} is encrypted as a whole`, at: startOf(refused.file), fix };
  for (const { value, locate } of documents.filter((each) => each.value.kind === "Secret" && !each.encryption)) {
    const data = Object.values(objectAt(value, "data"));
    if (!data.some((each) => mayBeEncrypted(Buffer.from(String(each), "base64").toString()))) continue;
    return {
      because: "one of its Secrets holds a file that is encrypted as a whole",
      at: locate(["data"], "key"),
      fix,
    };
  }
  return undefined;
}

function afterBuild(built: Reading, entry: Document, context: FollowContext): Reading {
  const allowsUnset = (context.fleet.rules[VARIABLES.unset.id] ?? "error") !== "error";
  const substitution = { variables: variablesOf(entry, context), entry, allowsUnset };
  const results = built.documents.map((document) => substituted(document, substitution));
  const common = objectAt(entry.value, "spec", "commonMetadata");
  return {
    ...built,
    documents: results.map(({ document }) => withCommonMetadata(document, common)),
    findings: [...built.findings, ...results.flatMap(({ findings }) => findings), ...ignoredFields(entry)],
  };
}

function withCommonMetadata(document: Document, common: JsonObject): Document {
  let { value } = document;
  for (const map of ["labels", "annotations"]) {
    for (const [key, text] of Object.entries(objectAt(common, map))) {
      value = withField(value, ["metadata", map], { ...objectAt(value, "metadata", map), [key]: text });
    }
  }
  return value === document.value ? document : { ...document, value };
}

function ignoredFields({ value, locate }: Document): Finding[] {
  const fields = Object.entries(IGNORED_FIELDS).filter(([field]) => listAt(value, "spec", field).length > 0);
  const places = fields.map(([field, instead]) => ({ path: ["spec", field], instead }));
  const index = listAt(value, "spec", "dependsOn").findIndex((each) => valueAt(each, "readyExpr"));
  const expression = { path: ["spec", "dependsOn", index, "readyExpr"], instead: "the dependency has to be ready" };
  return [...places, ...(index < 0 ? [] : [expression])].map(({ path, instead }) =>
    finding(FOLLOWING.ignoredField, {
      at: locate(path, "key"),
      message: `${path.at(-1)} is not evaluated: ${instead}`,
    }),
  );
}
