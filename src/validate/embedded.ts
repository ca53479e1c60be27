// Checks values against a schema that is held inside an object, such as the schema of a ClusterClass variable.

import { messageOf } from "../lib/errors.ts";
import type { Finding, Problem } from "../model/finding.ts";
import type { EmbeddedSchema } from "../model/provider.ts";
import { ajvFindings } from "./ajv-findings.ts";
import type { Compiled } from "./bundled.ts";
import type { Cel } from "./cel.ts";
import { type CelSubject, celFindings } from "./cel-findings.ts";
import { withDefaults, withRoundedIntegers } from "./defaults.ts";
import { SHAPE } from "./rules.ts";
import { structureFindings } from "./structure.ts";

/** ajv ends some messages with the offending value. For a map, that reads "[object Object]", which helps nobody. */
const UNREADABLE_VALUE = /: \S*\[object .*/;

/** The schema itself is unchecked, so `compile` may throw. The result then gives the reason, and accepts anything. */
export function createEmbeddedSchema(cel: Cel, compile: () => Compiled): EmbeddedSchema {
  let compiled: Compiled;
  try {
    compiled = compile();
  } catch (error) {
    const fault = messageOf(error).replace(UNREADABLE_VALUE, "");
    return { fault, withDefaults: (value) => value, celFault: () => undefined, check: () => [] };
  }
  const { schema } = compiled;

  function findingsFor({ document, base, value, before }: CelSubject): Finding[] {
    const subject = { document, base, value: withDefaults(schema, withRoundedIntegers(value)), warnsOfSkipped: true };
    if (before !== undefined) return celFindings(cel, schema, { ...subject, before: withDefaults(schema, before) });
    const shapeFindings = [...ajvFindings(compiled, subject), ...structureFindings(schema, subject)];
    // CEL rules run only on a value that has the right shape.
    return shapeFindings.length > 0 ? shapeFindings : celFindings(cel, schema, subject);
  }

  return {
    fault: undefined,
    withDefaults: (value) => withDefaults(schema, value),
    celFault: (rule) => cel.compileError({ rule }, schema),
    check: (subject) => findingsFor(subject).map(asProblem),
  };
}

/** Removes the rule from a finding, so that the provider can report it under a rule of its own. */
function asProblem({ rule, severity, message, fix, related, ...at }: Finding): Problem {
  // A CRD would drop a field that its schema does not list. With an embedded schema, such a field is refused.
  return { at, message, fix, related, severity: rule === SHAPE.droppedField.id ? "error" : severity };
}
