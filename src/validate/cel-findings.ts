// Runs a schema's CEL rules (`x-kubernetes-validations`) on a value, and reports those that fail.

import { formatPath, type Json, listAt, type Path, valueAt } from "../lib/json.ts";
import { type Finding, finding } from "../model/finding.ts";
import type { Subject } from "./ajv-findings.ts";
import type { Cel } from "./cel.ts";
import { SHAPE } from "./rules.ts";
import { type CelRule, childSchema, reaching, type Schema, walk } from "./schema.ts";
import { itemKey } from "./structure.ts";

export interface CelSubject extends Subject {
  /** If this is set, a rule that we cannot evaluate gives a warning. Otherwise it is skipped silently. */
  warnsOfSkipped?: boolean;
  /** The same value in the base commit. With it, only the rules that use `oldSelf` run. Without it, only the others. */
  before?: Json;
}

/** Matches each key in a rule's `fieldPath`, such as `.spec['a-b']`. */
const FIELD_PATH_KEY = /[^.[\]']+/g;

const hasRules = reaching((schema) => "x-kubernetes-validations" in schema);

export function celFindings(cel: Cel, root: Schema, subject: CelSubject): Finding[] {
  const { document, value, base, before, warnsOfSkipped } = subject;
  const findings: Finding[] = [];
  const isChange = before !== undefined;

  function check(rule: CelRule, schema: Schema, self: Json, path: Path): void {
    const oldSelf = oldValueAt(root, value, before, path);
    // Like the API server, we skip a rule on a change if the field is new, unless the rule says that it handles that.
    if (isChange && oldSelf === undefined && !rule.optionalOldSelf) return;
    const safeRule = document.sensitive ? withoutMessageExpression(rule) : rule;
    const outcome = cel.run(safeRule, schema, { self, oldSelf });
    if (outcome.result === "passed") return;
    if (outcome.result === "skipped" && !warnsOfSkipped) return;

    const field = [...base, ...path, ...(rule.fieldPath?.match(FIELD_PATH_KEY) ?? [])];
    const at = document.locate(field);
    const name = formatPath(field) || document.value.kind;
    if (outcome.result === "failed") {
      findings.push(finding(SHAPE.cel, { at, message: `${name}: ${outcome.message}` }));
    } else {
      const message = `${name}: rule ${rule.rule} cannot be checked here`;
      findings.push(finding(SHAPE.cel, { at, severity: "warning", message, fix: "The cluster will check it." }));
    }
  }

  walk(root, value, hasRules, (schema, self, path) => {
    const topField = base[0] ?? path[0];
    if (self === null || topField === "status") return;
    for (const rule of schema["x-kubernetes-validations"] ?? []) {
      if (cel.usesOldSelf(rule) === isChange) check(rule, schema, self, path);
    }
  });
  return findings;
}

/** A computed message may quote a secret value, so the rule's fixed message is used instead. */
function withoutMessageExpression({ messageExpression: _expression, ...rule }: CelRule): CelRule {
  return rule;
}

/** Returns the value that a field had before the change. `path` leads to the field in `now`. */
function oldValueAt(schema: Schema | undefined, now: Json, before: Json | undefined, path: Path): Json | undefined {
  const [step, ...rest] = path;
  if (step === undefined || !schema) return before ?? undefined;
  const child = valueAt(now, step) ?? null;
  const oldChild = typeof step === "string" ? valueAt(before, step) : oldItem(schema, child, before);
  return oldValueAt(childSchema(schema, step), child, oldChild, rest);
}

/** A list item has an old value only in a list of type `map`, where its keys identify it. */
function oldItem(list: Schema, item: Json, oldList: Json | undefined): Json | undefined {
  if (list["x-kubernetes-list-type"] !== "map") return undefined;
  const key = itemKey(list, item);
  if (!key) return undefined;
  return listAt(oldList).find((old) => itemKey(list, old) === key);
}
