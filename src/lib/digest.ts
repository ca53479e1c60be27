// Computes the hashes that identify a value or a text.

import { hash } from "node:crypto";
import { canonicalJson, type Json } from "./json.ts";

/**
 * Returns a short hash that is the same for equal values, whatever the order of their keys.
 * Never pass a secret: whoever sees the digest can use it to test guesses.
 */
export function digest(value: Json): string {
  return hash("sha256", canonicalJson(value), "base64url").slice(0, 16);
}

/** Returns the full hash in hexadecimal, which is safe to use in the name of a file or an object. */
export function sha256(content: string | Uint8Array): string {
  return hash("sha256", content, "hex");
}
