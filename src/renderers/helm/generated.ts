// Compares two renderings of a chart, to find the values that are random, and marks them to be set only once.

import { posix } from "node:path";
import { changedPaths, formatPath, type Json, objectAt, type Path, stringAt, valueAt } from "../../lib/json.ts";
import { toPointer, withField } from "../../lib/json-pointer.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { secrecyOf } from "../../lib/kube/secrecy.ts";
import { someOf } from "../../lib/text.ts";
import type { YamlDocument, YamlFile } from "../../manifest/yaml-file.ts";
import { type Finding, finding, type Location } from "../../model/finding.ts";
import { GENERATED_ANNOTATION, HELM_HOOK, hookForOtherOccasions } from "../../model/marks.ts";
import type { RenderedDocument } from "./output.ts";
import { CHART } from "./rules.ts";

/** The same objects in the same order, from two runs of helm. */
export interface Renderings {
  first: YamlDocument[];
  second: Json[];
}

const NAME = ["metadata", "name"];
const IDENTITY = [["apiVersion"], ["kind"], ["metadata", "namespace"], NAME];
const LONGEST_JOB_NAME = 63;
const UNSTABLE_FIX = "Set it in the chart's values, or switch that part of the chart off.";

/** An object whose name is random would be created and pruned for ever. */
export function pairRenderings(
  first: readonly RenderedDocument[],
  second: readonly RenderedDocument[],
  { release, at }: { release: string; at(): Location },
): Renderings | Finding {
  if (first.length !== second.length) {
    const message = "the chart gives a different number of objects at each rendering";
    return finding(CHART.unrenderable, { at: at(), message, fix: UNSTABLE_FIX });
  }
  const pairs: Renderings = { first: [], second: [] };
  for (const [index, document] of first.entries()) {
    let { value } = document;
    let other = second[index]?.value ?? null;
    if (isRunOnce(value) && valueAt(value, ...NAME) !== valueAt(other, ...NAME)) {
      const name = steadyName(release, document, first);
      value = withField(value, NAME, name);
      other = withField(other, NAME, name);
    }
    const unstable = IDENTITY.find((path) => valueAt(value, ...path) !== valueAt(other, ...path));
    if (unstable) {
      const message = `${formatPath(unstable)} in ${document.template} differs at each rendering`;
      return finding(CHART.unrenderable, { at: document.locate(unstable), message, fix: UNSTABLE_FIX });
    }
    pairs.first.push({ ...document, value });
    pairs.second.push(other);
  }
  return pairs;
}

/** No other object refers to such a hook, so it can take another name. */
function isRunOnce(value: Json): boolean {
  const isHook = stringAt(value, "metadata", "annotations", HELM_HOOK) !== undefined;
  return isUnusedHook(value) || (isHook && ["Job", "Pod"].includes(stringAt(value, "kind") ?? ""));
}

function steadyName(release: string, document: RenderedDocument, all: readonly RenderedDocument[]): string {
  const stemOf = ({ template }: RenderedDocument) => posix.parse(template).name.toLowerCase();
  const position = all.filter((other) => stemOf(other) === stemOf(document)).indexOf(document);
  const suffix = position === 0 ? "" : `-${position + 1}`;
  const words = `${release}-${stemOf(document)}`.slice(0, LONGEST_JOB_NAME - suffix.length).match(/[a-z\d]+/g) ?? [];
  return words.join("-") + suffix;
}

/** A test, or a hook for a deletion or a rollback. */
export function isUnusedHook(value: Json): boolean {
  return hookForOtherOccasions({ metadata: objectAt(value, "metadata") } as KubeObject) !== undefined;
}

/** Returns the first rendering, in which each object lists the fields that differ in the second. */
export function markGenerated({ first, second }: Renderings): YamlFile {
  const findings: Finding[] = [];
  const documents = first.map((document, index) => {
    const { value } = document;
    const paths = isUnusedHook(value) ? [] : changedPaths(value, second[index], []);
    if (paths.length === 0) return document;
    findings.push(generatedWarning(document, paths));
    const pointers = paths.map((path) => toPointer(appliedPath(value, path))).sort();
    const marked = withField(value, ["metadata", "annotations", GENERATED_ANNOTATION], JSON.stringify(pointers));
    // A finding that quoted such a value would show a secret, and would be new at each run.
    return { ...document, value: marked, sensitive: true };
  });
  return { documents, findings };
}

/** A Secret's `stringData` is sent as `data`. */
function appliedPath(value: Json, path: Path): Path {
  return valueAt(value, "kind") === "Secret" && path[0] === "stringData" ? ["data", ...path.slice(1)] : path;
}

function generatedWarning({ value, locate }: YamlDocument, paths: readonly Path[]): Finding {
  const fields = someOf(paths.map((path) => formatPath(secrecyOf(value, path).shownPath)));
  const object = `${stringAt(value, "kind")} ${stringAt(value, ...NAME) ?? stringAt(value, "metadata", "generateName")}`;
  const message = `the chart generates ${fields} of ${object} anew at each rendering, so that is set only at creation`;
  return finding(CHART.generated, { at: locate(paths[0] ?? [], "key"), message });
}
