import { reconcileOnce } from "../../controller/sync-once.ts";
import type { DesiredFleet } from "../../desired/load.ts";
import { remember } from "../../lib/collections.ts";
import { count } from "../../lib/text.ts";
import { isError } from "../../model/finding.ts";
import type { Result } from "../../reconcile/reconciler.ts";
import { changeLines, changesIn, type ObjectChange } from "../../report/changes.ts";
import { findingsJson } from "../../report/findings-json.ts";
import { findingLines } from "../../report/findings-text.ts";
import { obstacleLines } from "../../report/status-text.ts";
import { readBaseRevision } from "../../source/base-revision.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import type { ClusterFlags, FormatFlag } from "../flags.ts";
import { targetOpener } from "../wiring/backends.ts";
import { decryptorFor, loaderFor } from "../wiring/loader.ts";

type Compared = Result & { changes: ObjectChange[] };

export async function diff(folder: string, flags: ClusterFlags & FormatFlag, context: Context): Promise<ExitCode> {
  const loader = loaderFor(context, { decrypt: decryptorFor(flags, context) });
  const revision = await loader.load(await readWorkingTree(folder));
  const { fleet, findings, counts } = revision;
  const { redactor, signal, paint } = context;
  const loaded = new Map<string, Promise<DesiredFleet | undefined>>();
  const load = (commit: string) =>
    remember(loaded, commit, () => readBaseRevision(folder, commit).then(loader.load, () => undefined));
  const openTarget = await targetOpener(flags, context);
  const setup = {
    loader,
    load,
    openTarget,
    redactor,
    path: "",
    only: flags.target,
    adopt: flags.adopt ?? false,
    reportOnly: true,
    now: () => new Date(),
  };
  const results = fleet
    ? await reconcileOnce(setup, { head: { commit: undefined, revision, fleet }, published: new Map(), signal })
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

function isSame({ status: { state, held, failed, waiting }, changes }: Compared): boolean {
  return (
    (state === "synced" || state === "suspended") && [changes, held, failed, waiting].every((list) => list.length === 0)
  );
}

function targetLines(compared: Compared, { paint }: Context): string[] {
  const { status, outcome, changes } = compared;
  const name = paint("bold", status.target);
  if (status.state === "invalid") return [`${name}: not compared, because its files have errors.`];
  const notice =
    !outcome || outcome.foreignOwner || status.state === "suspended" ? ` ${paint("yellow", status.message)}` : "";
  const obstacles = status.held.length + status.failed.length + status.waiting.length;
  const verdict = [
    count(changes.length, "change"),
    ...(obstacles > 0 ? [`${obstacles} that cannot be made now`] : []),
  ].join(", and ");
  return [
    `${name}: ${isSame(compared) ? "no differences" : verdict}.${notice}`,
    ...changeLines(changes, paint),
    ...obstacleLines(status, paint),
  ];
}
