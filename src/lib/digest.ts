import { hash } from "node:crypto";
import { canonicalJson, type Json } from "./json.ts";

/** Short, and the same for equal values. Never give it a secret: a digest lets someone try guesses. */
export function digest(value: Json): string {
  return hash("sha256", canonicalJson(value), "base64url").slice(0, 16);
}

/** For names of files and objects, and for seals. */
export function sha256(text: string): string {
  return hash("sha256", text, "hex");
}
