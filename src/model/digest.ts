import { createHash } from "node:crypto";
import { canonicalJson, type Json } from "./json.ts";

/** Short, and the same for equal values. Never give it a secret: a digest lets someone try guesses. */
export function digest(value: Json): string {
  return createHash("sha256").update(canonicalJson(value)).digest("base64url").slice(0, 16);
}
