import type { Json } from "../lib/json.ts";

/** A document with values that SOPS has encrypted. */
export interface Encryption {
  /** As they stand in the document: decrypted, or else as ciphertext. */
  values: readonly Json[];
  isDecrypted: boolean;
  /** Why decrypting failed, if it was tried. */
  failure: string | undefined;
}

/** By ciphertext, a file's values; or why they cannot be had. */
export type Plaintexts = ReadonlyMap<string, Json> | { failure: string };
