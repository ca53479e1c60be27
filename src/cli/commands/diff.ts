// `fleetwright diff`: compares a working tree with the live objects, and writes nothing.

import { syncOnce } from "../../controller/sync-once.ts";
import type { Loader } from "../../desired/load.ts";
import { memoized } from "../../lib/collections.ts";
import { count } from "../../lib/text.ts";
import { isError } from "../../model/finding.ts";
import { GUARDS } from "../../plan/guards/index.ts";
import type { Dependencies, Result } from "../../reconcile/context.ts";
import type { EarlierCommits, LoadCommit } from "../../reconcile/history.ts";
import { changeLines, changesIn, type ObjectChange } from "../../report/changes.ts";
import { findingsJson } from "../../report/findings-json.ts";
import { findingLines } from "../../report/findings-text.ts";
import { obstacleLines } from "../../report/status-text.ts";
import { readBaseRevision } from "../../source/base-revision.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { type Context, debugLog, EXIT, type ExitCode, toJson } from "../context.ts";
import type { ClusterFlags, FormatFlag } from "../flags.ts";
import { targetSetFor } from "../wiring/backends.ts";
import { decryptorFor, loaderFor } from "../wiring/loader.ts";

type Compared = Result & { changes: ObjectChange[] };

export async function diff(folder: string, flags: ClusterFlags & FormatFlag, context: Context): Promise<ExitCode> {
  const { redactor, paint } = context;
  const loader = loaderFor(context, { decrypt: decryptorFor(flags, context), follow: flags.follow });
  const desired = await loader.load(await readWorkingTree(folder));
  const { fleet, findings, counts } = desired;
  const dependencies: Dependencies = {
    loader,
    loadCommit: commitLoader(loader, folder),
    earlierCommits: () => commitsInCheckout(loader, folder),
    guards: GUARDS,
    redactor,
    clock: context.clock,
    log: await debugLog(context),
    path: "",
    adopt: flags.adopt ?? false,
    reportOnly: true,
  };
  const options = { targets: targetSetFor(flags, context), published: new Map(), signal: context.signal };
  const results = fleet
    ? await syncOnce(dependencies, { ...options, head: { commit: undefined, desired, fleet } })
    : [];

  const compared = results.map((result): Compared => {
    const steps = result.status.state === "invalid" ? [] : (result.outcome?.plan.steps ?? []);
    return { ...result, changes: changesIn(steps, redactor) };
  });
  const unreachable = compared.filter(({ status }) => status.state === "unreachable");
  for (const { status } of unreachable) context.complain(`${status.target}: ${status.message}`);
  if (flags.format === "json") {
    const targets = compared.map(({ status: { target, state, held, failed, waiting }, changes }) => ({
      target,
      state,
      changes,
      held,
      failed,
      waiting,
    }));
    context.print(toJson({ ...findingsJson(findings, counts), targets }));
  } else {
    const reached = compared.filter((each) => !unreachable.includes(each));
    context.print([
      ...findingLines(findings.filter(isError), paint),
      ...reached.flatMap((each) => targetLines(each, context)),
    ]);
  }
  if (unreachable.length > 0) return EXIT.couldNotRun;
  return fleet && compared.every(isSame) ? EXIT.fine : EXIT.problems;
}

/** Loads earlier commits from the checkout. One that it does not have counts as lost. */
function commitLoader(loader: Loader, folder: string): LoadCommit {
  async function load(commit: string): ReturnType<LoadCommit> {
    const snapshot = await readBaseRevision(folder, commit).catch(() => undefined);
    return snapshot && loader.load(snapshot);
  }
  return memoized(load, new Map());
}

async function* commitsInCheckout(loader: Loader, folder: string): ReturnType<EarlierCommits> {
  for (let back = 0; ; back++) {
    const commit = `HEAD~${back}`;
    const snapshot = await readBaseRevision(folder, commit).catch(() => undefined);
    if (!snapshot) return;
    yield { commit, fleet: await loader.readSettings(snapshot) };
  }
}

function isSame({ status: { state, held, failed, waiting }, changes }: Compared): boolean {
  const hasNothingToShow = [changes, held, failed, waiting].every((list) => list.length === 0);
  return hasNothingToShow && (state === "synced" || state === "suspended");
}

function targetLines(compared: Compared, { paint }: Context): string[] {
  const { status, outcome, changes } = compared;
  const name = paint("bold", status.target);
  if (status.parent && !outcome) return [`${name}: not compared. ${paint("yellow", status.message)}`];
  if (status.state === "invalid") return [`${name}: not compared, because its files have errors.`];
  const needsNotice = !outcome || outcome.foreignOwner || status.state === "suspended";
  const notice = needsNotice ? ` ${paint("yellow", status.message)}` : "";
  // A change that only waits for its window or its turn is in both lists.
  const delayed = outcome?.delayed.length ?? 0;
  const obstacles = status.held.length + status.failed.length + status.waiting.length - delayed;
  let verdict = count(changes.length, "change");
  if (delayed > 0) verdict += `, of which ${delayed} must wait`;
  if (obstacles > 0) verdict += `, and ${obstacles} that cannot be made now`;
  return [
    `${name}: ${isSame(compared) ? "no differences" : verdict}.${notice}`,
    ...changeLines(changes, paint),
    ...obstacleLines(status, paint),
  ];
}
