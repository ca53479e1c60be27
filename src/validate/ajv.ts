// Sets up ajv, the JSON Schema compiler.

import { Ajv, type CodeOptions } from "ajv";
import { FORMATS } from "./formats.ts";

/** Both the build and the CRD support use this, so that bundled schemas and CRDs are checked in the same way. */
export function createAjv(code: CodeOptions): Ajv {
  return new Ajv({
    allErrors: true,
    // Inherited names such as `constructor` are not fields.
    ownProperties: true,
    strict: false,
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    messages: false,
    logger: false,
    formats: FORMATS,
    code,
  });
}
