// Keeps the secret at one place of a document out of the messages about that place.

import { formatPath, type Json, type Path, valueAt } from "../lib/json.ts";
import { MASK } from "../lib/json-pointer.ts";
import { secrecyOf } from "../lib/kube/secrecy.ts";
import { maskSecretsInText } from "../lib/secret-names.ts";
import { quote, shorten } from "../lib/text.ts";
import type { Location } from "../model/finding.ts";

/** A shorter text is replaced only where it is quoted, because it may be part of any word. */
const SHORTEST_UNQUOTED = 4;
const LONGEST_SHOWN_JSON = 80;

/** The result is empty if nothing at this path is secret. */
export function censorFor(object: Json, path: Path): Pick<Location, "censor"> {
  const { shownPath, isSecret } = secrecyOf(object, path);
  const masks = new Map<string, string>();
  const value = valueAt(object, ...path) ?? null;
  if (typeof value !== "object" && typeof value !== "boolean") {
    const text = String(value);
    const shown = isSecret ? MASK : maskSecretsInText(text);
    if (shown !== text) masks.set(text, shown);
  }
  for (const [depth, key] of path.entries()) {
    if (key !== shownPath[depth]) masks.set(String(key), String(shownPath[depth]));
  }
  if (masks.size === 0) return {};

  function censor(message: string): string {
    let result = message.replaceAll(formatPath(path), () => formatPath(shownPath));
    for (const [secret, shown] of masks) {
      const json = JSON.stringify(secret);
      for (const form of [json, quote(secret), shorten(json, LONGEST_SHOWN_JSON)]) {
        result = result.replaceAll(form, () => quote(shown));
      }
      if (secret.length >= SHORTEST_UNQUOTED) result = result.replaceAll(secret, () => shown);
    }
    return result;
  }
  return { censor };
}
