// Fills in a document of the template for one row. The result points at the cell that a value came from.

import { BadExpression, evaluate } from "../../lib/envsubst.ts";
import { type Json, type Path, startsWith, valueAt } from "../../lib/json.ts";
import { secrecyOf } from "../../lib/kube/secrecy.ts";
import { isSecretName, maskSecretsInText } from "../../lib/secret-names.ts";
import { shorten } from "../../lib/text.ts";
import { censorFor } from "../../manifest/censor.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import { type Finding, finding, type Location, type RowLabel } from "../../model/finding.ts";
import type { ValueSource } from "../../model/text-edit.ts";
import type { Row, Value } from "./rows.ts";
import { SET } from "./rules.ts";
import { scalarValue } from "./scalar-value.ts";
import type { Form, Slot } from "./slots.ts";

/** One row, while it is filled in. */
export interface Filling {
  row: Row;
  label: RowLabel;
  /** The set's own variables. */
  variables: ReadonlyMap<string, Value>;
  findings: Finding[];
  /** The variables that have been reported as unset. */
  unset: Set<string>;
}

const LONGEST_EXCERPT = 100;

function filledCell({ row }: Filling, variable: string): Value | undefined {
  const cell = row.cells.get(variable);
  return cell?.text ? cell : undefined;
}

export function valueIn(filling: Filling, variable: string): Value | undefined {
  return filledCell(filling, variable) ?? filling.variables.get(variable);
}

export function fillForm({ document, slots, fill }: Form, filling: Filling): YamlDocument {
  const value = fill({
    valueOf: (slot) => fillSlot(slot, filling),
    onRepeatedKey: (slot) => report(slot, filling, "a key is in its map twice, once it is filled in"),
  });
  const slotAt = (path: Path) => slots.find((slot) => !slot.isKey && startsWith(path, slot.path));
  return {
    ...document,
    value,
    row: filling.label,
    locate(path, part) {
      const slot = slotAt(path);
      const isAboutTheKey = part === "key" && slot?.path.length === path.length;
      const isShown = !document.sensitive && !secrecyOf(value, path).isSecret;
      const cell = slot && !isAboutTheKey ? cellPlace(slot, filling, isShown) : undefined;
      const at = cell ?? { ...document.locate(path, part), row: filling.label };
      return { ...at, ...censorFor(value, path) };
    },
    sourceText(path) {
      const slot = slotAt(path);
      if (!slot) return document.sourceText?.(path) ?? "";
      return slot.path.length === path.length ? textOf(slot, (name) => valueIn(filling, name)?.text ?? "") : "";
    },
    sourcesOf: (path) => sourcesOf(slotAt(path), document, path, filling),
  };
}

/** It throws BadExpression. */
function textOf({ pieces }: Slot, lookup: (name: string, hasDefault: boolean) => string): string {
  let text = "";
  for (const piece of pieces) {
    if (typeof piece === "string") text += piece;
    else text += piece.expression ? evaluate(piece.expression, lookup) : "$";
  }
  return text;
}

function fillSlot(slot: Slot, filling: Filling): Json {
  function lookup(name: string, hasDefault: boolean): string {
    const value = valueIn(filling, name);
    if (!value && !hasDefault) reportUnset(name, slot, filling);
    return value?.text ?? "";
  }
  try {
    const text = textOf(slot, lookup);
    const variable = slot.isUnquoted && !slot.isKey ? cellVariable(slot, filling) : undefined;
    const doubt = variable && doubtAbout(text);
    if (doubt) {
      report(slot, filling, `${variable} ${doubt}`, "Correct the cell, or put the variable in quotes in the template.");
    }
    return scalarValue(text, slot);
  } catch (error) {
    if (!(error instanceof BadExpression)) throw error;
    report(
      slot,
      filling,
      `the value of ${cellVariable(slot, filling) ?? slot.variables[0]} cannot be filled in: ${error.message}`,
    );
    return "";
  }
}

/** YAML reads these in a way that whoever fills a cell does not expect. */
function doubtAbout(cell: string): string | undefined {
  if (/^0\d+$/.test(cell)) return "starts with a zero, and would be read as an octal number";
  return /^(?:null|~)$/i.test(cell) ? "would be read as null, and remove its field" : undefined;
}

function report(slot: Slot, filling: Filling, message: string, fix?: string): void {
  const inTemplate = slot.document.locate(slot.path);
  const [ofSet] = slot.variables.flatMap((name) => filling.variables.get(name) ?? []);
  const at = cellPlace(slot, filling, false) ?? { ...(ofSet?.at() ?? inTemplate), row: filling.label };
  filling.findings.push(finding(SET.value, { at, message, fix, related: [inTemplate] }));
}

function reportUnset(name: string, slot: Slot, { row, label, findings, unset }: Filling): void {
  if (unset.has(name)) return;
  unset.add(name);
  const inTemplate = slot.document.locate(slot.path);
  const cell = row.cells.get(name);
  const problem = cell
    ? {
        at: { ...cell.at(), row: label },
        message: `${name} is empty, and has no default`,
        fix: "Fill the cell, or set the variable under spec.variables.",
        related: [inTemplate],
      }
    : { at: { ...inTemplate, row: label }, message: `the variable ${name} is not set, and no column has it` };
  findings.push(finding(SET.unset, problem));
}

/** Many values have the row's name in them. If another cell has a part in it too, that is the more likely cause. */
function cellVariable({ variables }: Slot, filling: Filling): string | undefined {
  const fromCells = variables.filter((name) => filledCell(filling, name));
  return fromCells.find((name) => name !== filling.row.nameVariable) ?? fromCells[0];
}

function cellPlace(slot: Slot, filling: Filling, mayShow: boolean): Location | undefined {
  const variable = cellVariable(slot, filling);
  const cell = variable === undefined ? undefined : filledCell(filling, variable);
  if (variable === undefined || !cell) return undefined;
  const { file, line, column } = cell.at();
  const { censor: _, ...template } = slot.document.locate(slot.path);
  const row = variable === filling.row.nameVariable ? { ...filling.label, template } : filling.label;
  const text = shorten(cell.text, LONGEST_EXCERPT);
  const isShown = mayShow && !isSecretName(variable) && maskSecretsInText(text) === text && !text.includes("\n");
  const excerpt = { text: `${variable}: ${text}`, start: variable.length + 2, length: text.length };
  return { file, line, column, row, ...(isShown && { excerpt }) };
}

function sourcesOf(slot: Slot | undefined, document: YamlDocument, path: Path, filling: Filling): ValueSource[] {
  const at = document.locate(path);
  if (!slot) {
    const value = valueAt(document.value, ...path);
    return [{ text: typeof value === "string" ? value : (document.sourceText?.(path) ?? ""), at, isShared: true }];
  }
  const written = slot.pieces.map((piece) => (typeof piece === "string" ? piece : piece.written)).join("");
  const values = slot.variables.flatMap((name): ValueSource[] => {
    const value = valueIn(filling, name);
    if (!value) return [];
    const own = { text: value.text, at: value.at() };
    return [
      filledCell(filling, name)
        ? own
        : { ...own, isShared: true, override: (text) => filling.row.fillCell(name, text) },
    ];
  });
  // A default that a value has overruled is no part of this row's text.
  const hasOwnText = slot.pieces.some((piece) => typeof piece === "string") || values.length < slot.variables.length;
  return hasOwnText ? [...values, { text: written, at, isShared: true }] : values;
}
