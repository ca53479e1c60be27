import type { DesiredFleet, Loader } from "../desired/load.ts";
import { isValid } from "../desired/load.ts";
import type { DesiredUnits } from "../desired/units.ts";
import { unmanagedIn } from "../desired/units.ts";
import { messageOf, OperationalError } from "../lib/errors.ts";
import { kindOfId } from "../lib/kube/object.ts";
import type { Backend, OnLiveChange } from "../model/backend.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Stop, Update } from "../model/step.ts";
import { isApply } from "../model/step.ts";
import { stageGate } from "../plan/guards/stages.ts";
import { approvalsFor } from "../plan/input.ts";
import type { Plan } from "../plan/plan.ts";
import { type Redactor, redactStatus } from "../report/redact.ts";
import type { Outcome } from "./context.ts";
import { createDriftBackoff } from "./drift-backoff.ts";
import { createDiffer } from "./dry-run.ts";
import { createHistory, type LoadCommit } from "./history.ts";
import { runPass } from "./pass.ts";
import { type StatusContext, statusOf, statusWithoutPass } from "./status.ts";

/** What all targets of one command share. */
export interface Dependencies {
  loader: Loader;
  load: LoadCommit;
  /** Makes no request. With `onChange`, the target watches. */
  openTarget(config: TargetConfig, onChange: OnLiveChange | undefined): Backend;
  redactor: Redactor;
  /** The repository's sub-folder. */
  path: string;
  /** The targets to work on; all if empty. */
  only: readonly string[];
  adopt: boolean;
  reportOnly: boolean;
  now(): Date;
}

/** The newest commit, and the settings to go by: if its own are broken, the last that were not. */
export interface Head {
  commit: string | undefined;
  /** The first line of its message. */
  subject?: string;
  /** When it was committed. */
  time?: number;
  revision: DesiredFleet;
  fleet: Fleet;
}

export interface ReconcileRequest {
  head: Head;
  refresh: boolean;
  /** The target's last published status; "unreadable" if the status branch could not be read. */
  published: TargetStatus | "unreadable" | undefined;
  /** Another target that has the same address. */
  twin: string | undefined;
  /** The latest status of another target, for stages. */
  peer?(name: string): TargetStatus | undefined;
  superseded?(): boolean;
  confirm?: ((plan: Plan) => Promise<boolean>) | undefined;
  onProgress?(done: number, total: number): void;
  signal: AbortSignal;
}

export interface Result {
  status: TargetStatus;
  /** Undefined if the target could not be used. */
  outcome?: Outcome;
}

export interface Reconciler {
  /** Undefined if the target cannot be opened; the next pass says why. */
  address(): string | undefined;
  /** One at a time. It rejects only when aborted. */
  reconcile(job: ReconcileRequest): Promise<Result>;
  close(): Promise<void>;
}

/** Keeps one target's connection and verdicts from pass to pass. `onChange` hears of changes that call for a pass. */
export function createReconciler(setup: Dependencies, opened: TargetConfig, onChange?: () => void): Reconciler {
  const { loader, redactor } = setup;
  const differ = createDiffer();
  const fights = createDriftBackoff();
  const history = createHistory(loader, opened.name, setup.load);
  let target: Backend | undefined;
  let matters: (id: string) => boolean = () => true;
  let learnt: DesiredUnits | undefined;

  function open(): Backend {
    target ??= setup.openTarget(opened, onChange && ((id) => (id === undefined || matters(id)) && onChange()));
    return target;
  }

  async function close(): Promise<void> {
    const closing = target;
    target = undefined;
    await closing?.close();
  }

  function whoChanged({ live, fields }: Update): string | undefined {
    return target?.whoChanged(
      live,
      fields.map(({ path }) => path),
    );
  }

  function attempt(job: ReconcileRequest, config: TargetConfig): Promise<Outcome> {
    const { revision, commit, fleet } = job.head;
    const known = job.published === "unreadable" ? undefined : (job.published?.units ?? []);
    if (job.published !== "unreadable")
      open().carried?.restore(
        job.published?.inventory,
        approvalsFor({ fleet, target: config }).flatMap((each) => each.delete ?? []),
      );
    return runPass({
      loader,
      differ,
      history,
      fleet,
      config,
      commit,
      target: open(),
      head: revision,
      adopt: setup.adopt,
      refresh: job.refresh,
      confirm: job.confirm,
      signal: job.signal,
      now: setup.now,
      formerUids: known && new Map(known.flatMap(({ name, uid }) => (uid ? [[name, uid]] : []))),
      abandoned: abandonedAt(commit, job.published),
      // Broken settings may have been meant to suspend the target.
      readOnly: setup.reportOnly || config.suspend !== undefined || !revision.fleet,
      superseded: job.superseded ?? (() => false),
      gate: commit === undefined ? undefined : stageGate(fleet, config, commit, job.peer ?? (() => undefined)),
      fights: () => fights.truces(setup.now()),
      onWritten(write, done, total) {
        if (isApply(write) && write.cause === "drift")
          fights.corrected(write, write.action === "update" ? whoChanged(write) : undefined, setup.now());
        job.onProgress?.(done, total);
      },
      onScene(desired, inventory) {
        if (learnt !== desired) redactor.learnFrom(desired.units, loader.traits);
        learnt = desired;
        const active = new Set(
          [...desired.units, ...(inventory?.entries.values() ?? [])].map(({ provider }) => provider),
        );
        const observed = loader.providers.flatMap(({ name, observes = [] }) => (active.has(name) ? observes : []));
        const telling = [...loader.traits.needingKinds, ...observed.map(({ kind }) => kind)];
        matters = (id) => desired.desired.has(id) || !!inventory?.entries.has(id) || telling.includes(kindOfId(id));
      },
    });
  }

  async function pass(job: ReconcileRequest): Promise<Result> {
    const { fleet, revision, commit = "" } = job.head;
    const config = fleet.targets.find(({ name }) => name === opened.name) ?? opened;
    const files = revision.targets.get(config.name);
    const context: StatusContext = {
      subject: job.head.subject,
      refusal: revision.refusal,
      pools: isValid(files) ? files.pools().map(({ claimable: _, ...pool }) => pool) : [],
      fleet: fleet.name,
      target: config.name,
      path: setup.path,
      revision: commit,
      suspend: config.suspend,
      now: setup.now(),
      findings: (files ?? revision).findings,
      previous: job.published === "unreadable" ? undefined : job.published,
      unmanaged: unmanagedIn(loader.providers, files?.manifests),
      inventory: () => target?.carried?.current(),
      whoChanged,
    };
    if (job.twin !== undefined) {
      const message = `Targets ${config.name} and ${job.twin} are the same cluster, so neither is applied. Give each its own context.`;
      return { status: statusWithoutPass(context, "blocked", message) };
    }
    try {
      const outcome = await attempt(job, config);
      return { status: statusOf(context, outcome), outcome };
    } catch (error) {
      job.signal.throwIfAborted();
      const status = statusWithoutPass(
        context,
        error instanceof OperationalError ? "unreachable" : "failed",
        messageOf(error),
      );
      // The next pass starts afresh, with the kubeconfig read again.
      await close();
      return { status };
    }
  }

  return {
    address() {
      try {
        return open().address;
      } catch {
        return undefined;
      }
    },
    async reconcile(job) {
      const result = await pass(job);
      return { ...result, status: redactStatus(result.status, redactor) };
    },
    close,
  };
}

function abandonedAt(commit: string | undefined, status: ReconcileRequest["published"]): Map<string, Stop> {
  const failed = typeof status === "object" && status.revision === commit ? status.failed : [];
  return new Map(
    failed.flatMap(({ object: id, reason, final }) => (final ? [[id, { action: "fail", id, reason, final }]] : [])),
  );
}
