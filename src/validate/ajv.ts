import { Ajv, type CodeOptions } from "ajv";
import { FORMATS } from "./formats.ts";

/** The same options for schemas compiled by the build and for CRDs compiled on the spot. */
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
