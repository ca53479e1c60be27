// `fleetwright upgrade`: raises the version of some clusters, or of all, in the working tree.

import { selectedIn } from "../../controller/target-set.ts";
import { type ClusterInGit, clustersInGit } from "../../edit/cluster-fields.ts";
import { applyEdits, CannotEdit, withEdits } from "../../edit/edited-files.ts";
import { checkUpgrade } from "../../edit/upgrade-check.ts";
import { upgradeEdits } from "../../edit/upgrade-edits.ts";
import { type Raise, type Verdict, verdictOn } from "../../edit/upgrade-verdict.ts";
import { readVersion } from "../../edit/version-text.ts";
import { groupBy } from "../../lib/collections.ts";
import { OperationalError } from "../../lib/errors.ts";
import { quote, someOf } from "../../lib/text.ts";
import { isError } from "../../model/finding.ts";
import { bareName } from "../../model/short-names.ts";
import { findByName } from "../../report/find-name.ts";
import { commitOf, headOf } from "../../source/checkout.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import type { Context, ExitCode } from "../context.ts";
import { loaderFor } from "../wiring/loader.ts";
import { loadPast } from "../wiring/past.ts";
import { type EditFlags, editFolder } from "./editing.ts";

export async function upgrade(
  names: readonly string[],
  flags: EditFlags & { to: string },
  context: Context,
): Promise<ExitCode> {
  const wanted = readVersion(flags.to);
  if (!wanted) throw new OperationalError(`${quote(flags.to)} is not a version. Write one such as v1.34.1 or 1.34.`);
  const base = flags.base ?? (await defaultBase(flags));
  return editFolder({ ...flags, base }, context, async () => {
    const loader = loaderFor(context, { follow: flags.follow });
    const { traits } = loader;
    const snapshot = await readWorkingTree(flags.dir);
    const before = await loader.load(snapshot);
    if (before.findings.some(isError))
      throw new CannotEdit("The files have errors. `fleetwright validate` lists them.");
    const targets = selectedIn(before, flags.target);
    const clusters = clustersInGit(before, traits).filter(({ target }) => targets.includes(target));
    if (clusters.length === 0) throw new CannotEdit("Git has no cluster here.");

    const verdicts = chosen(clusters, names).map((cluster) => verdictOn(cluster, wanted, traits));
    const raises = verdicts.filter((verdict): verdict is Raise => "from" in verdict);
    const left = verdicts.filter((verdict) => "because" in verdict);
    // Whoever names a cluster that git has no version for has asked for something that cannot be done.
    const failed = left.filter(({ isDone, isUnversioned }) => !isDone && (!isUnversioned || names.length > 0));
    if (failed.length > 0 && (names.length > 0 || raises.length === 0))
      throw new CannotEdit(sentencesOn(failed).join(" "));

    const { edits, notes } = upgradeEdits(verdicts, wanted, traits);
    const files = await applyEdits(edits, snapshot);
    const edited = withEdits(snapshot, files);
    checkUpgrade(raises, before, await loader.load(edited, { base: before }), traits);
    if (base) {
      // An earlier upgrade may not be committed yet, and the two together must not skip a version.
      const past = await loadPast(loader, flags.dir, { ...flags, base });
      const after = await loader.load(edited, { base: past.base, judgeChange: past.judgeChange });
      checkUpgrade(raises, before, after, traits);
    }
    return { files, notes: [...sentencesOn(verdicts), ...notes], isPartial: failed.length > 0 };
  });
}

/** With `--status`, the plan takes all of the base for merged. A commit that is not pushed, such as a revert, is not. */
async function defaultBase({ dir, status }: EditFlags): Promise<string | undefined> {
  const head = await headOf(dir);
  if (!head || status === undefined) return head;
  return (await commitOf(dir, "@{upstream}")) ?? head;
}

function chosen(clusters: readonly ClusterInGit[], names: readonly string[]): readonly ClusterInGit[] {
  if (names.length === 0) return clusters;
  const candidates = clusters.map((cluster) => ({
    cluster,
    id: cluster.id,
    target: cluster.target.config.name,
    kind: "unit" as const,
  }));
  return [...new Set(names.map((name) => findByName(name, candidates, "", "Git has no cluster").cluster))];
}

function sentencesOn(verdicts: readonly Verdict[]): string[] {
  const outcomeOf = (verdict: Verdict) =>
    "because" in verdict ? `not edited, because ${verdict.because}` : `${verdict.from.text} becomes ${verdict.to.text}`;
  return [...groupBy(verdicts, outcomeOf)].map(
    ([outcome, own]) => `${someOf(own.map(({ cluster }) => bareName(cluster.id)))}: ${outcome}.`,
  );
}
