// Turns a document of the template into a function that fills it in. Parts without a placeholder are shared by all rows.

import { variablesIn } from "../../lib/envsubst.ts";
import { isObject, type Json, type JsonObject, type Path } from "../../lib/json.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import type { Placeholder, Scalar, TemplatePart } from "./template.ts";

/** A string or a key that has a placeholder. */
export interface Slot extends Scalar {
  document: YamlDocument;
  path: Path;
  isKey: boolean;
  /** It is all that a list holds, and its value gives the items. Its path is that of the list. */
  fillsList: boolean;
  placeholders: readonly Placeholder[];
  variables: readonly string[];
}

export interface Filler {
  valueOf(slot: Slot): Json;
  /** The key that this slot has become is in its map already. */
  onRepeatedKey(slot: Slot): void;
}

type Fill = (filler: Filler) => Json;

export interface Form {
  document: YamlDocument;
  slots: readonly Slot[];
  fill: Fill;
}

export function formOf(document: YamlDocument, { scalarOf }: TemplatePart): Form {
  const slots: Slot[] = [];

  function slotOf(text: string, path: Path, isKey: boolean): Slot | undefined {
    const scalar = scalarOf(text, document, path);
    const placeholders = scalar.pieces.filter((piece) => typeof piece !== "string");
    if (placeholders.length === 0) return undefined;
    const fillsList = scalar.isUnquoted && scalar.pieces.length === 1 && placeholders[0]?.fillsList === true;
    const variables = placeholders.flatMap(({ expression }) => (expression ? variablesIn(expression) : []));
    const slot = {
      ...scalar,
      document,
      path: fillsList ? path.slice(0, -1) : path,
      isKey,
      fillsList,
      placeholders,
      variables,
    };
    slots.push(slot);
    return slot;
  }

  function compile(value: Json, path: Path): Fill {
    const slotsBefore = slots.length;
    const fill = compileAnew(value, path);
    return fill && slots.length > slotsBefore ? fill : () => value;
  }

  function compileAnew(value: Json, path: Path): Fill | undefined {
    if (isObject(value)) return compileMap(value, path);
    if (Array.isArray(value)) return compileList(value, path);
    const slot = typeof value === "string" ? slotOf(value, path, false) : undefined;
    return slot && ((filler) => filler.valueOf(slot));
  }

  function compileList(list: readonly Json[], path: Path): Fill {
    const items = list.map((item, index) => compile(item, [...path, index]));
    const last = slots.at(-1);
    const isFilledWhole = last?.fillsList && last.path.length === path.length;
    return isFilledWhole && items[0] ? items[0] : (filler) => items.map((item) => item(filler));
  }

  function compileMap(map: JsonObject, path: Path): Fill {
    const fields = Object.entries(map).map(([key, child]) => {
      const field = [...path, key];
      return { key, slot: slotOf(key, field, true), fill: compile(child, field) };
    });
    const keySlot = fields.find(({ slot }) => slot)?.slot;
    return (filler) => {
      const filled = Object.fromEntries(
        fields.map(({ key, slot, fill }) => [slot ? filler.valueOf(slot) : key, fill(filler)]),
      );
      if (keySlot && Object.keys(filled).length < fields.length) filler.onRepeatedKey(keySlot);
      return filled;
    };
  }

  return { document, slots, fill: compile(document.value, []) };
}
