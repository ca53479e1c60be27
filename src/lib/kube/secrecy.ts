// Decides which parts of an object may be shown. It needs no schema, so it also holds for a broken object.

import { isObject, type Json, type JsonObject, mapChildren, type Path, stringAt, valueAt } from "../json.ts";
import { MASK } from "../json-pointer.ts";
import { isHarmlessValue, isSecretName, maskSecretsInText } from "../secret-names.ts";
import { isMisspeltName } from "../spelling.ts";
import { LAST_APPLIED } from "./object.ts";

/** Matches the paths of the fields that name a Secret or say how it is handled. */
const PUBLIC_IN_SECRET =
  /^(?:apiVersion|kind|type|immutable|metadata\/(?:name|namespace|uid|resourceVersion|creationTimestamp|finalizers\/\d+))$/;
const LABEL_OR_ANNOTATION = /^metadata\/(?:labels|annotations)\//;
/** The keys that Kubernetes' own types of Secret require. They are often left empty for a controller to fill. */
const STANDARD_KEYS = ["tls.crt", "tls.key", "ca.crt", "username", "password", "token"];
const DATA_KEY = /^[\w.-]+$/;
const FIELD_NAME = /^[\w./-]+$/;
/** Captures the name in `name:value` or `name=value`, which YAML reads as one key. Padding of base64 is no value. */
const NAME_BEFORE_VALUE = /^([\w.-]+[:=])[^=]/;

export function isSecretObject(object: Json): boolean {
  return isMisspeltName(stringAt(object, "kind") ?? "", "Secret");
}

/** Whether the value at this path, with all that is in it, is secret. `parent` holds the value. */
function isSecretField(parent: Json, path: Path, isInSecret: boolean): boolean {
  const key = path.at(-1) ?? "";
  const value = valueAt(parent, key) ?? null;
  const isScalar = typeof value !== "object";
  if (isInSecret) {
    const field = path.join("/");
    const isSwitch = LABEL_OR_ANNOTATION.test(field) && isHarmlessValue(String(value));
    return isScalar && !isSwitch && !PUBLIC_IN_SECRET.test(field);
  }
  if (typeof key === "number" || value === null || (isScalar && isHarmlessValue(String(value)))) return false;
  // Variables and flags have their name beside their value, and a JSON patch has it at the end of its path.
  if (key === "value") return isSecretName(stringAt(parent, "name") ?? stringAt(parent, "path") ?? "");
  // A map under such a name is a reference or a schema.
  return isScalar && (key === LAST_APPLIED || isSecretName(key));
}

/**
 * Returns a key as it may be shown, if it may be part of a secret value, and otherwise undefined. YAML makes such keys
 * of `password:abc` without its space, and of the second half of `{password: abc,def}`.
 */
function maskedKey(parent: JsonObject, path: Path, isInSecret: boolean): string | undefined {
  const key = String(path.at(-1));
  if (isInSecret) return maskedKeyOfSecret(key, parent[key], path);
  const name = NAME_BEFORE_VALUE.exec(key)?.[1];
  if (name && isSecretName(name.slice(0, -1))) return `${name}…`;
  if (parent[key] !== null) return undefined;
  const keys = Object.keys(parent);
  return isSecretName(keys[keys.indexOf(key) - 1] ?? "") ? MASK : undefined;
}

function maskedKeyOfSecret(key: string, value: Json | undefined, path: Path): string | undefined {
  const isData = path[0] === "data" || path[0] === "stringData";
  if (!(isData ? DATA_KEY : FIELD_NAME).test(key)) return withoutValuePart(key);
  // In a map of strings, a key without a value has got an empty one by the time that it is applied.
  const isBare = value === null || (isData && value === "");
  return isBare && path.length > 1 && !STANDARD_KEYS.includes(key) ? MASK : undefined;
}

/** Of a key that is no plain name, only the name before a `:` or `=` is known not to be part of a value. */
function withoutValuePart(key: string): string {
  const name = NAME_BEFORE_VALUE.exec(key)?.[1];
  return name ? `${name}…` : MASK;
}

/** For a key in a document that holds secrets, if nothing else is known about the key. */
export function showableKey(key: string): string {
  return FIELD_NAME.test(key) ? key : withoutValuePart(key);
}

/** Returns the object as it may be shown. Of a Secret, that leaves only names. */
export function withoutSecrets<T extends Json>(object: T): T {
  const isInSecret = isSecretObject(object);

  function mask(value: Json, path: Path): Json {
    if (typeof value === "string") return maskSecretsInText(value);
    const masked = mapChildren(value, (child, key) => {
      const childPath = [...path, key];
      const isSecret = isSecretField(value, childPath, isInSecret) || followsSecretFlag(value, key);
      return isSecret ? MASK : mask(child, childPath);
    });
    if (!isObject(value) || !isObject(masked)) return masked;
    const shownKey = (key: string) => maskedKey(value, [...path, key], isInSecret) ?? key;
    return Object.fromEntries(Object.entries(masked).map(([key, child]) => [shownKey(key), child]));
  }

  return mask(object, []) as T;
}

/** In a list of arguments, `--token` and its value may be two items. */
function followsSecretFlag(list: Json, index: string | number): boolean {
  if (typeof index !== "number") return false;
  const flag = stringAt(list, index - 1) ?? "";
  const item = valueAt(list, index);
  const value = typeof item === "object" ? "" : String(item);
  return /^--[\w-]+$/.test(flag) && isSecretName(flag) && !value.startsWith("-") && !isHarmlessValue(value);
}

/** What may be said about one field of an object. */
export interface FieldSecrecy {
  /** The path, with a mask for each key that may be part of a value. */
  shownPath: Path;
  hasMaskedKey: boolean;
  /** The field is secret, or is inside one that is. */
  isSecret: boolean;
}

export function secrecyOf(object: Json, path: Path): FieldSecrecy {
  // The items of a List are objects of their own.
  const objectDepth = path[0] === "items" && isSecretObject(valueAt(object, ...path.slice(0, 2)) ?? null) ? 2 : 0;
  const isInSecret = objectDepth > 0 || isSecretObject(object);
  const shownPath = [...path];
  let hasMaskedKey = false;
  let isSecret = false;
  for (let depth = objectDepth; depth < path.length; depth++) {
    const parent = valueAt(object, ...path.slice(0, depth)) ?? null;
    const step = path[depth] ?? "";
    if (valueAt(parent, step) === undefined) break;
    const innerPath = path.slice(objectDepth, depth + 1);
    const masked = isObject(parent) ? maskedKey(parent, innerPath, isInSecret) : undefined;
    if (masked !== undefined) {
      shownPath[depth] = masked;
      hasMaskedKey = true;
    }
    isSecret ||= isSecretField(parent, innerPath, isInSecret) || followsSecretFlag(parent, step);
  }
  return { shownPath, hasMaskedKey, isSecret };
}

/** Returns the values that are secret by their names, such as kubeadm's `passwd`. */
export function namedSecretsIn(value: Json, found: string[] = []): string[] {
  mapChildren(value, (child, key) => {
    if (typeof child !== "string") namedSecretsIn(child, found);
    else if (isSecretField(value, [key], false)) found.push(child);
    return child;
  });
  return found;
}
