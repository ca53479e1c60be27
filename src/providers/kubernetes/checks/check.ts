// A small vocabulary for saying what the API server demands of fields. The other files here are tables in it.

import { formatPath, isObject, type Json, listAt, type Path, valueAt } from "../../../lib/json.ts";
import type { NameCheck } from "../../../lib/kube/names.ts";
import { quote } from "../../../lib/text.ts";
import type { Document } from "../../../model/document.ts";
import type { Problem, Severity } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";

/** `fault` is the rest of a sentence that starts with the field's path. */
export type Report = (path: Path, fault: string, more?: { part?: "key"; severity?: Severity }) => void;

/** It is called only for a field that is present. The schema has confirmed its type. */
export type Check = (value: Json, path: Path, report: Report) => void;

/** To the API server, an empty text or list is the same as none. */
export function isSet(value: Json | undefined): value is Json {
  return value !== undefined && value !== null && value !== "" && !(Array.isArray(value) && value.length === 0);
}

export function all(...checks: readonly Check[]): Check {
  return (value, path, report) => {
    for (const check of checks) check(value, path, report);
  };
}

/** Checks each field that is present, and then the object as a whole. */
export function fields(byName: Readonly<Record<string, Check>>, ...whole: readonly Check[]): Check {
  const checks = new Map(Object.entries(byName));
  return (value, path, report) => {
    if (!isObject(value)) return;
    for (const name in value) {
      const child = value[name] ?? null;
      if (child !== null) checks.get(name)?.(child, [...path, name], report);
    }
    for (const check of whole) check(value, path, report);
  };
}

/** For a kind that is nothing without its `spec`. Metadata alone can still be applied to an object that exists. */
export function withSpec(...checks: readonly Check[]): Check {
  const warn: Check = (_, path, report) =>
    report([...path, "spec"], "is missing, so this cannot create the object", { severity: "warning" });
  return fields({ spec: all(...checks) }, unless(has("spec"), warn));
}

/** Gives several fields the same check. */
export function named(names: string, check: Check): Record<string, Check> {
  return Object.fromEntries(names.split(" ").map((name) => [name, check]));
}

/** Checks each item of a list, or each value of a map. */
export function each(...checks: readonly Check[]): Check {
  const check = all(...checks);
  return (value, path, report) => {
    const entries = Array.isArray(value) ? value.entries() : Object.entries(value ?? {});
    for (const [key, item] of entries) if (item !== null) check(item, [...path, key], report);
  };
}

export function keys(check: NameCheck): Check {
  return (value, path, report) => {
    for (const key of Object.keys(value ?? {})) {
      const fault = check(key);
      if (fault) report([...path, key], `has a key that ${fault}`, { part: "key" });
    }
  };
}

/** An empty text fails too. */
export function strictText(check: NameCheck): Check {
  return (value, path, report) => {
    const fault = check(String(value));
    if (fault) report(path, `is ${quote(String(value))}, which ${fault}`);
  };
}

/** An empty text counts as none. */
export function text(check: NameCheck): Check {
  return unless((value) => value === "", strictText(check));
}

export function unless(isExempt: (value: Json) => boolean, ...checks: readonly Check[]): Check {
  return when((value) => !isExempt(value), ...checks);
}

export function when(holds: (value: Json) => boolean, ...checks: readonly Check[]): Check {
  const check = all(...checks);
  return (value, path, report) => {
    if (holds(value)) check(value, path, report);
  };
}

/** For `when`: a field has one of these values. An empty text stands for its absence. */
export function is(field: string, ...values: readonly Json[]): (object: Json) => boolean {
  return (object) => values.includes(fieldOf(object, field) ?? "");
}

/** For `when`: a field is set. */
export function has(field: string): (object: Json) => boolean {
  return (object) => isSet(fieldOf(object, field));
}

/** `field` may be a path with dots. */
export function fieldOf(object: Json, field: string): Json | undefined {
  return valueAt(object, ...field.split("."));
}

export function between(least: number, most = Number.POSITIVE_INFINITY): Check {
  const range = Number.isFinite(most) ? `from ${least} to ${most}` : `at least ${least}`;
  return (value, path, report) => {
    if (Number(value) < least || Number(value) > most) report(path, `is ${value}, and must be ${range}`);
  };
}

export const NOT_NEGATIVE = between(0);
export const POSITIVE = between(1);

export function oneOf(...choices: readonly string[]): Check {
  return strictText((value) => (choices.includes(value) ? undefined : `is not one of ${choices.join(", ")}`));
}

export function atMostItems(most: number): Check {
  return (value, path, report) => {
    const { length } = listAt(value);
    if (length > most) report(path, `has ${length} items, and the limit is ${most}`);
  };
}

/** `why` follows "is required", as in "for this type". */
export function required(names: string, why = ""): Check {
  return eachField(names, (value) => !isSet(value), `is required ${why}`.trim());
}

/** `why` follows "may not be set". A false or a zero counts as not set. */
export function forbidden(names: string, why: string): Check {
  return eachField(names, (value) => isSet(value) && Boolean(value), `may not be set ${why}`);
}

function eachField(names: string, isWrong: (value: Json | undefined) => boolean, fault: string): Check {
  const paths = names.split(" ").map((name) => name.split("."));
  return (object, path, report) => {
    for (const steps of paths) if (isWrong(valueAt(object, ...steps))) report([...path, ...steps], fault);
  };
}

/** Reports on one field of the object, or on the object itself if `field` is empty. Use it inside `when`. */
export function refuse(field: string, fault: string): Check {
  return (_, path, report) => report(field ? [...path, ...field.split(".")] : path, fault);
}

export function atMostOne(names: string): Check {
  const choices = names.split(" ");
  return (object, path, report) => {
    const [first, second] = choices.filter((name) => isSet(valueAt(object, name)));
    if (second) report([...path, second], `may not be set beside ${first}`);
  };
}

export function exactlyOne(names: string): Check {
  return all(atLeastOne(names), atMostOne(names));
}

export function atLeastOne(names: string): Check {
  const choices = names.split(" ");
  return unless(
    (object) => choices.some((name) => isSet(valueAt(object, name))),
    refuse("", `needs one of ${choices.join(", ")}`),
  );
}

/** What the server puts in these fields of a list item before it compares items. */
const ITEM_DEFAULTS: Readonly<Record<string, string>> = { protocol: "TCP" };

/** No two items of a list have the same value in these fields. Without fields, the items themselves must differ. */
export function unique(...names: readonly string[]): Check {
  const [main] = names;
  return (list, path, report) => {
    const seen = new Set<string>();
    for (const [index, item] of listAt(list).entries()) {
      const shown = main ? valueAt(item, main) : item;
      if (!isSet(shown) || shown === 0) continue;
      const key = JSON.stringify(main ? names.map((name) => valueAt(item, name) || ITEM_DEFAULTS[name]) : item);
      if (seen.has(key)) report([...path, index, ...names.slice(0, 1)], `repeats ${quote(String(shown))}`);
      seen.add(key);
    }
  };
}

/** Whether a document has an encrypted field, or a variable whose value is unknown. */
export function hasHiddenValues({ encryption, unknownVariables }: Document): boolean {
  return Boolean(encryption || unknownVariables?.length);
}

/** The part of a rule that runs the check of each kind. */
export function checking(byKind: Readonly<Record<string, Check>>): Pick<Rule, "kinds" | "object"> {
  return {
    kinds: Object.keys(byKind),
    object({ kind, object, document }) {
      const problems: Problem[] = [];
      // A value that we cannot see may be what another field refers to.
      if (hasHiddenValues(document)) return problems;
      byKind[kind]?.(object, [], (path, fault, { part, severity = "error" } = {}) => {
        const name = formatPath(part === "key" ? path.slice(0, -1) : path) || `the ${object.kind}`;
        problems.push({ at: document.locate(path, part), message: `${name} ${fault}`, severity });
      });
      return problems;
    },
  };
}
