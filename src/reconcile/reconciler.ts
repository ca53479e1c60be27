// The reconciler of one target. It keeps the connection between passes, and turns each pass into a status.

import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type DesiredTarget, isValid } from "../desired/fleet.ts";
import { memoized } from "../lib/collections.ts";
import { changedKeys } from "../lib/edited-map.ts";
import { messageOf, OperationalError } from "../lib/errors.ts";
import { logStack } from "../lib/log.ts";
import type { Backend, OnLiveChange } from "../model/backend.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Unit } from "../model/unit.ts";
import { indexUnits } from "../model/unit-index.ts";
import type { Access } from "../model/workload.ts";
import { approvalsFor } from "../plan/input.ts";
import { redactStatus } from "../report/redact.ts";
import { findChanges } from "./authorship.ts";
import { createChangeTracker } from "./change-tracker.ts";
import { createConnection } from "./connection.ts";
import type { Dependencies, ReconcileRequest, Result } from "./context.ts";
import { createDriftBackoff } from "./drift-backoff.ts";
import { createDiffer } from "./dry-run.ts";
import { createHistory } from "./history.ts";
import { createCompleter } from "./live-variables.ts";
import { runPass } from "./pass.ts";
import { createSkippedCommits } from "./skipped-commits.ts";
import { type StatusContext, statusOf, statusWithoutPass } from "./status.ts";
import { sentElsewhere, unmanagedIn } from "./unmanaged.ts";
import { createWatchFilter } from "./watch-filter.ts";
import { createAccessCheck, statusOutOfReach } from "./workload-access.ts";

export interface Reconciler {
  /** Undefined if the target cannot be opened. The next pass then says why. */
  address(): Promise<string | undefined>;
  /** Runs one pass. Calls must not overlap. It rejects only when the request's signal is aborted. */
  reconcile(request: ReconcileRequest): Promise<Result>;
  /**
   * The status at a new commit, if the commit does not touch the target and the last pass left nothing to do.
   * It stands in for a pass, so none may be running.
   */
  skipTo(request: Pick<ReconcileRequest, "head" | "target" | "published">): TargetStatus | undefined;
  close(): Promise<void>;
}

export interface Connectable {
  name: string;
  open(onChange: OnLiveChange | undefined): Promise<Backend>;
  /** For a workload cluster: looks for its kubeconfig, which `open` then uses. */
  access?: ((signal: AbortSignal) => Promise<Access>) | undefined;
}

/** With `onChange`, the target is watched, and `onChange` hears of each change that calls for a pass. */
export function createReconciler(shared: Dependencies, target: Connectable, onChange?: OnLiveChange): Reconciler {
  const watchFilter = createWatchFilter();
  const tracker = createChangeTracker();
  const skipped = createSkippedCommits();
  /** Work is saved only while the next status starts from this one. */
  let lastStatus: TargetStatus | undefined;
  const kept = {
    watchFilter,
    tracker,
    learnSecrets: createSecretLearner(shared),
    differ: createDiffer(),
    driftBackoff: createDriftBackoff(),
  };
  const historyOf = createHistory(shared.loader, shared.loadCommit);
  const completerFor = createCompleter(shared.redactor);
  const connection = createConnection(() => target.open(onChange && watchFilter.around(onChange)));
  const checkAccess = createAccessCheck(target.access, connection);

  async function attempt(dependencies: Dependencies, request: ReconcileRequest): Promise<Omit<Result, "passId">> {
    const context = statusContext(dependencies, request, connection.current);
    if (request.twin !== undefined) {
      const message = `Targets ${target.name} and ${request.twin} are the same cluster, so neither is applied. Give each its own context.`;
      return { status: statusWithoutPass(context, "blocked", message) };
    }
    try {
      const access = await checkAccess(request.signal);
      if (access) return { status: statusOutOfReach(context, request, access) };
      const backend = await connection.open();
      restoreCarriedInventory(backend, request);
      const complete = completerFor(backend, request);
      const head = { ...request.head, desired: await complete(request.head.desired) };
      const history = historyOf(request.target, head.fleet, complete);
      const outcome = await runPass({ ...dependencies, ...kept, backend, history }, { ...request, head });
      const changes = await findChanges({ ...dependencies, head, previous: context.previous, history }, outcome);
      const completed = statusContext(dependencies, { ...request, head }, connection.current);
      return { status: statusOf({ ...completed, now: context.now, changes, tracker }, outcome), outcome };
    } catch (error) {
      request.signal.throwIfAborted();
      logStack(dependencies.log, error);
      const reason = messageOf(error);
      const status =
        error instanceof OperationalError
          ? statusOutOfReach(context, request, { state: "silent", reason })
          : statusWithoutPass(context, "failed", reason);
      // The next pass connects again, and so reads the credentials again.
      await connection.close();
      return { status };
    }
  }

  return {
    address: () =>
      connection.open().then(
        ({ address }) => address,
        () => undefined,
      ),
    async reconcile(request) {
      const passId = randomUUID().slice(0, 8);
      const log = shared.log.child({ target: target.name, pass: passId });
      const { head, changed, refresh } = request;
      const started = shared.clock.monotonicMs();
      log.debug(
        { revision: head.commit, changed: changed === "all" ? changed : [...changed.objects], refresh },
        "pass started",
      );

      if (changed === "all" || refresh || !isDeepStrictEqual(request.published, lastStatus)) tracker.reset();
      lastStatus = undefined;
      const result = await attempt({ ...shared, log }, withoutFormerCluster(request));
      if (!result.outcome) tracker.reset();
      skipped.passed(request, result.status, result.outcome);
      lastStatus = redactStatus(result.status, shared.redactor);

      const ms = Math.round(shared.clock.monotonicMs() - started);
      const { written = [], input } = result.outcome ?? {};
      log.debug(
        { state: lastStatus.state, examined: input?.examined.length, writes: written.length, ms },
        "pass ended",
      );
      return { ...result, passId, status: lastStatus };
    },
    skipTo({ head, target: config, published }) {
      const status =
        lastStatus && isDeepStrictEqual(published, lastStatus) && skipped.statusAt(head, config, lastStatus);
      if (!status) return undefined;
      lastStatus = redactStatus(status, shared.redactor);
      return lastStatus;
    },
    close: connection.close,
  };
}

function createSecretLearner({ redactor, loader }: Dependencies): (units: readonly Unit[]) => void {
  let learned: ReadonlyMap<string, Unit> = new Map();
  return (units) => {
    const { byName } = indexUnits(units);
    const changed = changedKeys(learned, byName).flatMap((name) => byName.get(name) ?? []);
    // Two units may have one name.
    redactor.learnFrom(byName.size === units.length ? changed : units, loader.traits);
    learned = byName;
  };
}

/** A retired status may be that of an earlier cluster with the same name. If it is not, the inventory knows enough. */
function withoutFormerCluster(request: ReconcileRequest): ReconcileRequest {
  const { target, published } = request;
  return target.parent && published !== "unreadable" && published?.retired
    ? { ...request, published: undefined }
    : request;
}

/** Gives a back end that cannot store its inventory the copy that the status branch carries. */
function restoreCarriedInventory({ carried }: Backend, { published, head, target }: ReconcileRequest): void {
  if (!carried || published === "unreadable") return;
  const approvedDeletions = approvalsFor({ fleet: head.fleet, target }).flatMap((approval) => approval.delete ?? []);
  carried.restore(published?.inventory, approvedDeletions);
}

const poolsOf = memoized((desired: DesiredTarget) => desired.pools().map(({ claimable: _, ...pool }) => pool));

function statusContext(
  { loader, clock, path }: Dependencies,
  { head, target, published }: ReconcileRequest,
  backend: () => Backend | undefined,
): StatusContext {
  const desired = head.desired.targets.get(target.name);
  return {
    fleet: head.fleet.name,
    target: target.name,
    path,
    parent: target.parent?.target,
    commit: head.info ?? { revision: head.commit ?? "" },
    changes: new Map(),
    sourceOf({ name, sources }) {
      const place = desired?.manifests.get(sources?.[0] ?? name)?.document.locate(["metadata", "name"]);
      return place && { file: place.file, line: place.line };
    },
    refusal: head.desired.refusal,
    suspend: target.suspend,
    now: clock.now(),
    findings: (desired ?? head.desired).findings,
    pools: isValid(desired) ? poolsOf(desired) : [],
    unmanaged: [...unmanagedIn(loader.providers, desired?.manifests), ...sentElsewhere(desired, head.fleet)],
    previous: published === "unreadable" ? undefined : published,
    backend,
  };
}
