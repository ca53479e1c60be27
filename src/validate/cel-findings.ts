import { formatPath, type Json, listAt, type Path, valueAt } from "../lib/json.ts";
import { type Finding, finding } from "../model/finding.ts";
import type { Subject } from "./ajv-findings.ts";
import type { Cel } from "./cel.ts";
import { SHAPE } from "./rules.ts";
import { type CelRule, childSchema, reaching, type Schema, walk } from "./schema.ts";
import { itemKey } from "./structure.ts";

export interface CelSubject extends Subject {
  /** Say so when a rule cannot be evaluated. It never counts against the value. */
  warnsOfSkipped?: boolean;
  /** The same object in the base revision. If given, only the rules on a change run; if not, only the others. */
  before?: Json;
}

const hasRules = reaching((schema) => "x-kubernetes-validations" in schema);

export function celFindings(cel: Cel, root: Schema, subject: CelSubject): Finding[] {
  const { document, value, base, before, warnsOfSkipped } = subject;
  const findings: Finding[] = [];
  const isChange = before !== undefined;

  function check(rule: CelRule, schema: Schema, self: Json, path: Path): void {
    const oldSelf = counterpart(root, value, before, path);
    if (isChange && oldSelf === undefined && !rule.optionalOldSelf) return;
    const refusal = cel.refusal(document.sensitive ? withoutValues(rule) : rule, schema, { self, oldSelf });
    if (refusal === undefined || (refusal instanceof Error && !warnsOfSkipped)) return;
    const field = [...base, ...path, ...(rule.fieldPath?.match(/[^.[\]']+/g) ?? [])];
    const [at, name] = [document.locate(field), formatPath(field) || document.value.kind];
    const skipped = {
      at,
      severity: "warning",
      message: `${name}: rule ${rule.rule} cannot be checked here`,
      fix: "The cluster will check it.",
    } as const;
    findings.push(finding(SHAPE.cel, refusal instanceof Error ? skipped : { at, message: `${name}: ${refusal}` }));
  }

  walk(root, value, hasRules, (schema, self, path) => {
    const rules = self === null || [...base, ...path][0] === "status" ? [] : (schema["x-kubernetes-validations"] ?? []);
    for (const rule of rules.filter((each) => cel.usesOldSelf(each) === isChange)) check(rule, schema, self, path);
  });
  return findings;
}

/** A computed message may quote the object. */
function withoutValues({ messageExpression: _, ...rule }: CelRule): CelRule {
  return rule;
}

/** The old value of a field. List items have one only if the list has keys to find them by. */
function counterpart(schema: Schema | undefined, now: Json, before: Json | undefined, path: Path): Json | undefined {
  const [step, ...rest] = path;
  if (step === undefined || !schema) return before ?? undefined;
  const child = valueAt(now, step) ?? null;
  const key = schema["x-kubernetes-list-type"] === "map" ? itemKey(schema, child) : undefined;
  const old =
    typeof step === "string"
      ? valueAt(before, step)
      : listAt(before).find((item) => key && itemKey(schema, item) === key);
  return counterpart(childSchema(schema, step), child, old, rest);
}
