import { messageOf } from "../lib/errors.ts";
import type { Finding, Problem } from "../model/finding.ts";
import type { EmbeddedSchema } from "../model/provider.ts";
import { ajvFindings } from "./ajv-findings.ts";
import type { Compiled } from "./bundled.ts";
import type { Cel } from "./cel.ts";
import { celFindings } from "./cel-findings.ts";
import { withDefaults, withRoundedIntegers } from "./defaults.ts";
import { SHAPE } from "./rules.ts";
import { structureFindings } from "./structure.ts";

/** `compile` may throw: nothing has checked the schema's own shape. */
export function embeddedSchema(cel: Cel, compile: () => Compiled): EmbeddedSchema {
  let compiled: Compiled;
  try {
    compiled = compile();
  } catch (error) {
    // ajv ends some messages with the value, which says nothing if that is a map.
    return { fault: messageOf(error).replace(/: \S*\[object .*/, ""), withDefaults: (value) => value, check: () => [] };
  }
  const { schema } = compiled;
  return {
    fault: undefined,
    withDefaults: (value) => withDefaults(schema, value),
    check({ before, ...given }) {
      const subject = { ...given, value: withDefaults(schema, withRoundedIntegers(given.value)), warnsOfSkipped: true };
      if (before !== undefined)
        return celFindings(cel, schema, { ...subject, before: withDefaults(schema, before) }).map(asProblem);
      const shape = [...ajvFindings(compiled, subject), ...structureFindings(schema, subject)];
      return (shape.length > 0 ? shape : celFindings(cel, schema, subject)).map(asProblem);
    },
  };
}

function asProblem({ rule, severity, message, fix, related, ...at }: Finding): Problem {
  // Here nothing is dropped silently: an unlisted field is refused.
  return { at, message, fix, related, severity: rule === SHAPE.droppedField.id ? "error" : severity };
}
