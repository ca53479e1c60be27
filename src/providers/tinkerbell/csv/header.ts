import { repeats } from "../../../lib/collections.ts";
import { nearest, quote } from "../../../lib/text.ts";
import { type Finding, finding, type Location } from "../../../model/finding.ts";
import { COLUMNS, REQUIRED_COLUMNS } from "./columns.ts";
import { CSV } from "./rules.ts";

/** `names` are the header's cells as column names. `at` locates the one with a given index. */
export function headerFindings(names: readonly string[], at: (index: number) => Location): Finding[] {
  const known = (name: string) => COLUMNS.some((column) => column === name);
  const strays = names.filter((name) => /^\w+$/.test(name) && !known(name));
  const missing = COLUMNS.filter((column) => !names.includes(column)).flatMap((column) => {
    const slip = nearest(column, strays) ?? strays.find((name) => name.length > 1 && column.startsWith(name));
    const where = { at: at(slip ? names.indexOf(slip) : 0), fix: slip && `Rename ${quote(slip)} to ${column}.` };
    if (REQUIRED_COLUMNS.some((each) => each === column)) {
      return finding(CSV.header, { ...where, message: `the header has no column ${column}` });
    }
    return slip ? finding(CSV.doubtful, { ...where, message: `column ${quote(slip)} is ignored` }) : [];
  });
  const repeated = [...repeats(names.entries(), ([, name]) => (known(name) ? name : undefined))].map(
    ([[index, name]]) =>
      finding(CSV.doubtful, {
        at: at(index),
        message: `column ${name} is repeated, and the last one wins`,
        fix: "Remove one.",
      }),
  );
  return [...missing, ...repeated];
}
