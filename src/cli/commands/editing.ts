// What `upgrade` and `approve` share: they write all files or none, and end with the plan.

import { accessSync, constants, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CannotEdit, type EditedFiles } from "../../edit/edited-files.ts";
import { findingsJson } from "../../report/findings-json.ts";
import { offlinePlanLines } from "../../report/plan-text.ts";
import { headOf } from "../../source/checkout.ts";
import { type Context, EXIT, type ExitCode, save, toJson } from "../context.ts";
import type { FormatFlag, StatusFlag, TargetFlag } from "../flags.ts";
import { planFolder } from "./plan.ts";

export interface EditFlags extends StatusFlag, TargetFlag, FormatFlag {
  dir: string;
  base?: string | undefined;
}

export interface Edited {
  files: EditedFiles;
  /** What was done, and what was not. */
  notes: readonly string[];
  /** Part of what was asked for is left undone. */
  isPartial?: boolean;
}

export async function editFolder(flags: EditFlags, context: Context, edit: () => Promise<Edited>): Promise<ExitCode> {
  const { dir, base = (await headOf(dir)) && "HEAD" } = flags;
  let edited: Edited;
  try {
    edited = await edit();
  } catch (error) {
    if (!(error instanceof CannotEdit)) throw error;
    context.complain(`${error.message} No file was changed.`);
    return EXIT.problems;
  }
  const { files, notes, isPartial } = edited;
  save(() => {
    const existing = [...files.keys()].map((path) => join(dir, path)).filter((path) => existsSync(path));
    for (const path of existing) accessSync(path, constants.W_OK);
    for (const [path, text] of files) writeFileSync(join(dir, path), text);
  });

  const plan = base ? await planFolder(dir, { ...flags, base }, context) : undefined;
  const paths = [...files.keys()].sort();
  const said = notes.map((note) => context.redactor.redact(note));
  if (flags.format === "json") {
    context.print(
      toJson({
        edited: paths,
        notes: said,
        plan: plan && { ...findingsJson(plan.findings, plan.counts), ...plan.result },
      }),
    );
  } else {
    const summary = paths.length > 0 ? `Edited ${paths.join(", ")}. Nothing is committed.` : "No file was changed.";
    const planLines = plan
      ? offlinePlanLines(plan.result, plan.findings, context.paint)
      : ["There is no plan, as the folder has no commit to compare with."];
    context.print([...[...said, summary].map((line) => context.paint(undefined, line)), "", ...planLines]);
  }
  return isPartial ? EXIT.problems : EXIT.fine;
}
