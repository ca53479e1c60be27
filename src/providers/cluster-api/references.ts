import { isObject, type Json, type Path, stringAt } from "../../model/json.ts";
import { formatId, groupKind, groupOf, type KubeObject } from "../../model/object.ts";

export interface Reference {
  id: string;
  path: Path;
}

const REFERENCE_FIELD = /^(?:controlPlaneRef|infrastructureRef|configRef|templateRef|ref)$/;

/** The objects that an object points to, in either API version. All are in its own namespace. */
export function referencesOf(object: KubeObject): Reference[] {
  function within(value: Json | undefined, path: Path): Reference[] {
    if (typeof value !== "object" || value === null) return [];
    const [kind, name] = [stringAt(value, "kind"), stringAt(value, "name")];
    if (kind && name && REFERENCE_FIELD.test(String(path.at(-1)))) {
      const group = stringAt(value, "apiGroup") ?? groupOf(stringAt(value, "apiVersion") ?? "");
      return [{ id: formatId({ kind: groupKind(group, kind), namespace: object.metadata.namespace, name }), path }];
    }
    const children = isObject(value) ? Object.entries(value) : [...value.entries()];
    return children.flatMap(([key, child]) => within(child, [...path, key]));
  }
  return within(object.spec, ["spec"]);
}

export function referredIds(object: KubeObject): string[] {
  return referencesOf(object).map(({ id }) => id);
}
