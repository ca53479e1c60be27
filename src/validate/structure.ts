// Checks what Kubernetes requires beyond JSON Schema: that list keys are unique, and that no field would be dropped.

import { repeats } from "../lib/collections.ts";
import { canonicalJson, formatPath, isObject, type Json, type Path, valueAt } from "../lib/json.ts";
import { shorten } from "../lib/text.ts";
import type { Document } from "../model/document.ts";
import { type Finding, finding, type Location } from "../model/finding.ts";
import type { Subject } from "./ajv-findings.ts";
import { SHAPE } from "./rules.ts";
import { reaching, type Schema, walk } from "./schema.ts";

const needsCheck = reaching((schema) => {
  const listType = schema["x-kubernetes-list-type"] ?? "atomic";
  return schema["x-fleetwright-pruned"] || listType !== "atomic";
});

/** Reports repeated list items, and fields that the API server would drop. */
export function structureFindings(root: Schema, { document, value, base }: Subject): Finding[] {
  const findings: Finding[] = [];
  walk(root, value, needsCheck, (schema, node, innerPath) => {
    if (Array.isArray(node) && node.length > 1 && schema["x-kubernetes-list-type"]) {
      findings.push(...repeatedItems(schema, { document, value: node, base: [...base, ...innerPath] }));
    }
    if (schema["x-fleetwright-pruned"] && isObject(node)) {
      const dropped = Object.keys(node).find((key) => !schema.properties?.[key]);
      if (dropped !== undefined) findings.push(droppedField(document, [...base, ...innerPath, dropped]));
    }
  });
  return findings;
}

function droppedField(document: Document, path: Path): Finding {
  const message = `${formatPath(path)} will be dropped: the CRD lists no fields there`;
  return finding(SHAPE.droppedField, { at: document.locate(path, "key"), message });
}

/**
 * Returns the text that identifies an item: its value in a `set` list, or its key fields in a `map` list.
 * The items of any other list have no identity, and the result is undefined.
 */
export function itemKey(list: Schema, item: Json): string | undefined {
  const listType = list["x-kubernetes-list-type"];
  if (listType === "set") return canonicalJson(item);
  if (listType !== "map") return undefined;
  const keyFields = list["x-kubernetes-list-map-keys"] ?? [];
  const valueOrDefault = (field: string) => valueAt(item, field) ?? list.items?.properties?.[field]?.default;
  return keyFields.map((field) => `${field} ${canonicalJson(valueOrDefault(field))}`).join(" and ");
}

function* repeatedItems(list: Schema, { document, value, base }: Subject & { value: Json[] }): Iterable<Finding> {
  /** In a `map` list, a finding points at the item's first key field. */
  function locateItem(index: number): Location {
    const firstKeyField = list["x-kubernetes-list-map-keys"]?.slice(0, 1) ?? [];
    return document.locate([...base, index, ...firstKeyField]);
  }

  for (const [repeat, first] of repeats(value.entries(), ([, item]) => itemKey(list, item))) {
    const [index, item] = repeat;
    const [firstIndex] = first;
    const which = document.sensitive ? "" : `: ${shorten(itemKey(list, item) ?? "", 80)}`;
    yield finding(SHAPE.duplicateItem, {
      at: locateItem(index),
      message: `${formatPath(base)} has a duplicate item${which}`,
      related: [locateItem(firstIndex)],
    });
  }
}
