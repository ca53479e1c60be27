// What is known about the values that SOPS has encrypted in a document.

import type { Json } from "../lib/json.ts";

/** A document with values that SOPS has encrypted. */
export interface Encryption {
  /** The encrypted values as the document now has them: as plaintext if decrypting worked, or else as ciphertext. */
  values: readonly Json[];
  isDecrypted: boolean;
  /** Why decrypting failed, if it was tried. */
  failure: string | undefined;
}

/** Maps each ciphertext of a file to its plaintext, or says why the file cannot be decrypted. */
export type Plaintexts = ReadonlyMap<string, Json> | { failure: string };
