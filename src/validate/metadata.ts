import { objectAt, type Path } from "../lib/json.ts";
import { checkLabelKey, checkLabelValue } from "../lib/kube/names.ts";
import { quote } from "../lib/text.ts";
import type { Manifest } from "../model/document.ts";
import type { Problem } from "../model/finding.ts";

const MAX_ANNOTATION_BYTES = 262_144;

/** Checks a map of labels, wherever in an object it stands. */
export function* labelProblems({ object, document }: Manifest, path: Path): Iterable<Problem> {
  for (const [key, value] of Object.entries(objectAt(object, ...path))) {
    const keyFault = checkLabelKey(key);
    if (keyFault) yield { at: document.locate([...path, key], "key"), message: `label key ${quote(key)} ${keyFault}` };
    const fault = checkLabelValue(String(value));
    if (fault)
      yield { at: document.locate([...path, key]), message: `value ${quote(String(value))} of label ${key} ${fault}` };
  }
}

/** Checks the labels and annotations of a `metadata`, the object's own or a template's. */
export function* metadataProblems(manifest: Manifest, metadata: Path): Iterable<Problem> {
  yield* labelProblems(manifest, [...metadata, "labels"]);
  const path = [...metadata, "annotations"];
  let bytes = 0;
  for (const [key, value] of Object.entries(objectAt(manifest.object, ...path))) {
    bytes += Buffer.byteLength(key) + Buffer.byteLength(String(value));
    const fault = checkLabelKey(key.toLowerCase());
    if (fault)
      yield { at: manifest.document.locate([...path, key], "key"), message: `annotation key ${quote(key)} ${fault}` };
  }
  if (bytes <= MAX_ANNOTATION_BYTES) return;
  const message = `the annotations take ${bytes} bytes, and the limit is ${MAX_ANNOTATION_BYTES}`;
  yield { at: manifest.document.locate(path), message, fix: "Move the large value to a ConfigMap." };
}
