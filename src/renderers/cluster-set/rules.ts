// The rules that a ClusterSet can break.

import { type RuleInfo, rulesOf } from "../../model/finding.ts";

const rule = rulesOf("cluster-set");

/** The set's objects are unknown then, and must not pass for removed. */
function unreadable(name: string, reason: string, fix: string): RuleInfo {
  return { ...rule(name, "error", reason, fix), mandatory: true, hidesObjects: true };
}

export const SET = {
  invalid: unreadable(
    "invalid",
    "A set that cannot be read would look like a wish to delete its clusters.",
    "Correct the set.",
  ),
  table: unreadable(
    "table",
    "A table or a row that cannot be read would look like a cluster that was removed.",
    'Put a cell that holds the separator or a quote in double quotes, and write each " in it twice.',
  ),
  duplicateRow: unreadable(
    "duplicate-row",
    "Two rows with one name would describe one cluster.",
    "Rename one of them, or remove it.",
  ),
  unset: unreadable(
    "unset-variable",
    "An empty value in its place would build a cluster that nobody has asked for.",
    "Add a column, set it under spec.variables, or give it a default in the template.",
  ),
  value: unreadable(
    "bad-value",
    "A value fills its own field. It cannot add a key or a document.",
    "Give the variable one value, and write the structure in the template.",
  ),
  formattedNumber: rule(
    "formatted-number",
    "warning",
    "A spreadsheet may save fifteen hundred as 1.500, which a manifest reads as one and a half.",
    "Write the number in plain digits, or format the column as text.",
  ),
  unused: rule(
    "unused-variable",
    "warning",
    "A column or a variable that the template does not read is often misspelt.",
    "Use it in the template, or remove it.",
  ),
} satisfies Record<string, RuleInfo>;
