// Fills in an ApplicationSet's template. It knows only expressions that name a parameter, and refuses all others.

import { isObject, type Json, type JsonObject, type Path, valueAt } from "../../lib/json.ts";
import { shorten } from "../../lib/text.ts";

/** Captures the expression. The dashes of a Go template also take the white space beside it. */
const ACTION = /(?:\s*\{\{- |\{\{)(.*?)(?: -\}\}\s*|\}\})/gs;
/** Captures the fields of `.a.b` or of `index .a.b 1`, and the index. */
const GO_REFERENCE = /^(?:\.([\w.]+)|index\s+\.([\w.]*)\s+(\d+|"[^"\\]*"))$/;
const LONGEST_SHOWN = 60;

export type Filled = { value: JsonObject } | { refused: string; path: Path };

export function fillTemplate(template: JsonObject, parameters: JsonObject, isGo: boolean): Filled {
  const refusals: { refused: string; path: Path }[] = [];

  function fillText(text: string, path: Path): string {
    return text.replace(ACTION, (action, expression: string) => {
      const value = isGo ? goValue(expression.trim(), parameters) : plainValue(expression.trim(), parameters);
      if (value === undefined || typeof value === "object")
        refusals.push({ refused: shorten(action.trim(), LONGEST_SHOWN), path });
      return String(value);
    });
  }

  function fill(value: Json, path: Path): Json {
    if (typeof value === "string") return fillText(value, path);
    if (Array.isArray(value)) return value.map((item, index) => fill(item, [...path, index]));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [fillText(key, path), fill(child, [...path, key])]),
    );
  }

  const value = fill(template, []) as JsonObject;
  return refusals[0] ?? { value };
}

function goValue(expression: string, parameters: JsonObject): Json | undefined {
  const [, direct, indexed, index] = GO_REFERENCE.exec(expression) ?? [];
  const fields = direct ?? indexed;
  if (fields === undefined) return undefined;
  return valueAt(
    parameters,
    ...fields.split(".").filter(Boolean),
    ...(index ? [JSON.parse(index.replace(/^0+(?=\d)/, ""))] : []),
  );
}

/** Without Go templates, the only nested parameters are a list element's `values`. */
function plainValue(name: string, parameters: JsonObject): Json | undefined {
  return (
    valueAt(parameters, name) ??
    (name.startsWith("values.") ? valueAt(parameters, "values", name.slice("values.".length)) : undefined)
  );
}
