// The rows of a set, and the value that each gives to a variable.

import { repeats } from "../../lib/collections.ts";
import { listAt, objectAt, type Path } from "../../lib/json.ts";
import { quote } from "../../lib/text.ts";
import type { Document } from "../../model/document.ts";
import { type Finding, finding, type Location } from "../../model/finding.ts";
import type { TextEdit } from "../../model/text-edit.ts";
import { addField, fillField } from "./cell-edits.ts";
import { SET } from "./rules.ts";

export const NAME_VARIABLE = "CLUSTER_NAME";
export const NAMESPACE_VARIABLE = "NAMESPACE";
export const MOST_ROWS = 10_000;

/** A cell, or one of the set's own variables. */
export interface Value {
  text: string;
  at(): Location;
}

export interface Row {
  /** The variable that gives its name: CLUSTER_NAME, or else that of the first column. */
  nameVariable: string;
  /** By variable. An empty cell is here too. */
  cells: ReadonlyMap<string, Value>;
  /** The edit that fills an empty or missing cell. */
  fillCell(variable: string, text: string): TextEdit;
}

export interface Rows {
  rows: readonly Row[];
  /** By variable, where its column is named. */
  columns: ReadonlyMap<string, () => Location>;
  findings: readonly Finding[];
}

export function nameCellOf({ cells, nameVariable }: Row): Value {
  return cells.get(nameVariable) as Value;
}

export function nameVariableAmong(variables: readonly string[]): string {
  return (
    variables.find((name) => name === NAME_VARIABLE) ??
    variables.find((name) => name !== NAMESPACE_VARIABLE) ??
    NAMESPACE_VARIABLE
  );
}

export function tooManyRows(at: Location): Rows {
  const message = `the set has over ${MOST_ROWS} rows`;
  return {
    rows: [],
    columns: new Map(),
    findings: [finding(SET.table, { at, message, fix: "Split it into several sets." })],
  };
}

/** A number counts as it is written, so that 1.30 stays 1.30. */
export function valuesAt({ value, locate, sourceText }: Document, path: Path): Map<string, Value> {
  return new Map(
    Object.entries(objectAt(value, ...path)).map(([name, given]) => {
      const field = [...path, name];
      const written =
        typeof given === "string" || given === null ? given : sourceText?.(field).replace(/^\*.*/, "") || String(given);
      return [name, { text: written ?? "", at: () => locate(field) }];
    }),
  );
}

export function inlineRows(set: Document): Rows {
  const written = listAt(set.value, "spec", "rows");
  if (written.length > MOST_ROWS) return tooManyRows(set.locate(["spec", "rows"], "key"));
  const columns = new Map<string, () => Location>();
  const rows = written.map((_, index): Row => {
    const path = ["spec", "rows", index];
    const cells = valuesAt(set, path);
    for (const name of cells.keys()) {
      if (!columns.has(name)) columns.set(name, () => set.locate([...path, name], "key"));
    }
    const nameVariable = nameVariableAmong([...cells.keys()]);
    function fillCell(variable: string, text: string): TextEdit {
      const value = JSON.stringify(text);
      if (cells.has(variable)) return fillField(set.locate([...path, variable], "key"), value);
      return addField(set.locate([...path, nameVariable], "key"), `${variable}: ${value}`);
    }
    return { nameVariable, cells, fillCell };
  });
  return { rows, columns, findings: [] };
}

/** Rows that have no name, or that of another. Clusters in different namespaces may share one. */
export function nameFindings(rows: readonly Row[]): Finding[] {
  const findings: Finding[] = [];
  for (const row of rows) {
    const { text, at } = nameCellOf(row);
    if (text === "") {
      findings.push(
        finding(SET.table, {
          at: at(),
          message: `${row.nameVariable} is empty`,
          fix: "Give the row its name, or remove the row.",
        }),
      );
    } else if (text.startsWith("#")) {
      const message = `${quote(text)} looks commented out, but a row can only be kept or removed`;
      findings.push(
        finding(SET.table, { at: at(), message, fix: "Remove the #, or remove the row to delete its cluster." }),
      );
    }
  }
  const keyOf = (row: Row) => `${row.cells.get(NAMESPACE_VARIABLE)?.text ?? ""}/${nameCellOf(row).text}`;
  for (const [row, firstRow] of repeats(rows, (each) => (nameCellOf(each).text ? keyOf(each) : undefined))) {
    const [repeat, first] = [nameCellOf(row), nameCellOf(firstRow)];
    const message = `duplicate ${row.nameVariable} ${quote(repeat.text)}: line ${first.at().line} has it too`;
    findings.push(finding(SET.duplicateRow, { at: repeat.at(), message, related: [first.at()] }));
  }
  return findings;
}
