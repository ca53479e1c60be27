// Checks labels and annotations by the rules of the API server.

import { objectAt, type Path } from "../lib/json.ts";
import { checkLabelKey, checkLabelValue } from "../lib/kube/names.ts";
import { quote } from "../lib/text.ts";
import type { Manifest } from "../model/document.ts";
import type { Problem } from "../model/finding.ts";

const MAX_ANNOTATION_BYTES = 262_144;

/** Checks the map of labels at a path. That may be any map of labels in the object, such as a selector. */
export function* labelProblems({ object, document }: Manifest, path: Path): Iterable<Problem> {
  for (const [key, value] of Object.entries(objectAt(object, ...path))) {
    const keyProblem = checkLabelKey(key);
    if (keyProblem) {
      yield { at: document.locate([...path, key], "key"), message: `label key ${quote(key)} ${keyProblem}` };
    }
    const text = String(value);
    const valueProblem = checkLabelValue(text);
    if (valueProblem) {
      yield { at: document.locate([...path, key]), message: `value ${quote(text)} of label ${key} ${valueProblem}` };
    }
  }
}

/** Checks the labels and annotations of the `metadata` at a path, which may be the object's own or a template's. */
export function* metadataProblems(manifest: Manifest, metadata: Path): Iterable<Problem> {
  yield* labelProblems(manifest, [...metadata, "labels"]);
  const { object, document } = manifest;
  const path = [...metadata, "annotations"];
  let bytes = 0;
  for (const [key, value] of Object.entries(objectAt(object, ...path))) {
    bytes += Buffer.byteLength(key) + Buffer.byteLength(String(value));
    // An annotation's key follows the rules for a label's key, except that its prefix may have capital letters.
    const keyProblem = checkLabelKey(key.toLowerCase());
    if (keyProblem) {
      yield { at: document.locate([...path, key], "key"), message: `annotation key ${quote(key)} ${keyProblem}` };
    }
  }
  if (bytes > MAX_ANNOTATION_BYTES) {
    const message = `the annotations take ${bytes} bytes, and the limit is ${MAX_ANNOTATION_BYTES}`;
    yield { at: document.locate(path), message, fix: "Move the large value to a ConfigMap." };
  }
}
