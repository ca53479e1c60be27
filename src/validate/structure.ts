import { repeats } from "../lib/collections.ts";
import { canonicalJson, formatPath, isObject, type Json, type Path, valueAt } from "../lib/json.ts";
import { shorten } from "../lib/text.ts";
import { type Finding, finding } from "../model/finding.ts";
import type { Subject } from "./ajv-findings.ts";
import { SHAPE } from "./rules.ts";
import { reaching, type Schema, walk } from "./schema.ts";

const hasStructure = reaching(
  (schema) => schema["x-fleetwright-pruned"] || (schema["x-kubernetes-list-type"] ?? "atomic") !== "atomic",
);

/** What Kubernetes asks of a value beyond JSON Schema: unique list keys, and no fields that it would drop. */
export function structureFindings(root: Schema, { document, value, base }: Subject): Finding[] {
  const findings: Finding[] = [];
  walk(root, value, hasStructure, (schema, node, inner) => {
    if (Array.isArray(node) && node.length > 1 && schema["x-kubernetes-list-type"] && inner[0] !== "status") {
      findings.push(...repeatedItems(schema, { document, value: node, base: [...base, ...inner] }));
    }
    if (!schema["x-fleetwright-pruned"] || !isObject(node) || inner[0] === "status") return;
    const dropped = Object.keys(node).find((key) => !schema.properties?.[key]);
    if (dropped === undefined) return;
    const path = [...base, ...inner, dropped];
    const message = `${formatPath(path)} will be dropped: the CRD lists no fields there`;
    findings.push(finding(SHAPE.droppedField, { at: document.locate(path, "key"), message }));
  });
  return findings;
}

/** What makes an item of a `set` or `map` list the same item; undefined in other lists. */
export function itemKey(list: Schema, item: Json): string | undefined {
  const type = list["x-kubernetes-list-type"];
  if (type !== "map") return type === "set" ? canonicalJson(item) : undefined;
  const keys = list["x-kubernetes-list-map-keys"] ?? [];
  const keyValue = (key: string) => valueAt(item, key) ?? list.items?.properties?.[key]?.default;
  return keys.map((key) => `${key} ${canonicalJson(keyValue(key))}`).join(" and ");
}

function* repeatedItems(list: Schema, { document, value, base }: Subject & { value: Json[] }): Iterable<Finding> {
  const at = (index: number): Path => [...base, index, ...(list["x-kubernetes-list-map-keys"]?.slice(0, 1) ?? [])];
  for (const [[index, item], [first]] of repeats(value.entries(), ([, each]) => itemKey(list, each))) {
    const which = document.sensitive ? "" : `: ${shorten(itemKey(list, item) ?? "", 80)}`;
    yield finding(SHAPE.duplicateItem, {
      at: document.locate(at(index)),
      message: `${formatPath(base)} has a duplicate item${which}`,
      related: [document.locate(at(first))],
    });
  }
}
