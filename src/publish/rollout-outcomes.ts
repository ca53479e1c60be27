// Posts the outcome of each rollout on the pull request that caused it. If the outcome changes, the comment is edited.

import { digest } from "../lib/digest.ts";
import { ApiError, orApiError } from "../lib/errors.ts";
import { isOpen, type Rollout, type RolloutState } from "../model/rollout.ts";
import type { TargetStatus } from "../model/status.ts";
import { fileUrl, type Site } from "../report/links.ts";
import { rolloutOutcome } from "../report/rollout-outcome.ts";
import type { Forge } from "./forge.ts";
import { PERMISSION_STATUSES } from "./forge-api.ts";
import type { Announce } from "./notifiers.ts";

type States = Map<string, RolloutState>;

export function rolloutOutcomes({ forge, site }: { forge: Forge; site: Site }, statusBranch: string): Announce {
  /** By target and commit: the state that the pull request has been told. */
  const told = new Map<string, States>();

  async function post({ target, path }: TargetStatus, rollout: Rollout, signal: AbortSignal): Promise<void> {
    const pull = await forge.mergedPullOf(rollout.revision, signal);
    if (pull === undefined) return;
    const marker = `<!-- fleetwright rollout ${digest([path, target, rollout.revision])} -->`;
    const page = fileUrl(site, statusBranch, `targets/${target}/README.md`);
    await forge.upsertComment(pull, marker, rolloutOutcome(target, rollout, page), signal);
  }

  return async ({ target, status, first }, signal) => {
    if (!status) return;
    const rollouts = status.rollouts ?? [];
    // An outcome that was on the status branch at our start has been posted by an earlier run.
    const earlier = told.get(target) ?? outcomesIn(first);
    const states: States = new Map(
      [...earlier].filter(([commit]) => rollouts.some(({ revision }) => revision === commit)),
    );
    told.set(target, states);

    for (const rollout of rollouts.filter((each) => isNews(each, states))) {
      const refusal = await orApiError(post(status, rollout, signal));
      // A token that may not comment is reported once for each outcome. Any other failure is tried again.
      const isSettled = !(refusal instanceof ApiError) || PERMISSION_STATUSES.includes(refusal.status);
      if (isSettled) states.set(rollout.revision, rollout.state);
      if (refusal instanceof ApiError) throw refusal;
    }
  };
}

function isNews(rollout: Rollout, told: States): boolean {
  const last = told.get(rollout.revision);
  return last === undefined ? hasOutcome(rollout) : last !== rollout.state;
}

function hasOutcome(rollout: Rollout): boolean {
  return !isOpen(rollout) || rollout.state === "halted";
}

/** A rollout that goes on after a halt has a comment too, which is edited again when it ends. */
function outcomesIn(status: TargetStatus | undefined): States {
  return new Map(status?.rollouts?.filter(hasOutcome).map(({ revision, state }) => [revision, state]));
}
