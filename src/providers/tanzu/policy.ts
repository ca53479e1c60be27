// Our own settings for a cluster. They are annotations, so that the file stays valid for Tanzu's own tools.

import type { Labels } from "../../lib/kube/selector.ts";

export const PREFIX = "fleetwright.dev/";
export const CLASS_NAMESPACE = `${PREFIX}class-namespace`;

const SWITCH = { pattern: /^(?:true|false)$/, expected: '"true" or "false"' };

export const SETTINGS: Readonly<Record<string, { pattern: RegExp; expected: string }>> = {
  [`${PREFIX}timeout`]: { pattern: /^\d+$/, expected: "a whole number of minutes" },
  [`${PREFIX}wait-for-kubeconfig`]: SWITCH,
  [`${PREFIX}fail-on-timeout`]: SWITCH,
  [`${PREFIX}prune`]: SWITCH,
  [CLASS_NAMESPACE]: { pattern: /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?$/, expected: "a namespace" },
};

export type Policy = {
  /** 0 is no limit. */
  minutes: number;
  waitsForKubeconfig: boolean;
  failsOnTimeout: boolean;
};

export function policyOf(annotations: Labels = {}): Policy {
  return {
    minutes: Number(annotations[`${PREFIX}timeout`] ?? 60),
    waitsForKubeconfig: annotations[`${PREFIX}wait-for-kubeconfig`] !== "false",
    failsOnTimeout: annotations[`${PREFIX}fail-on-timeout`] !== "false",
  };
}

/** Whether the time limit has passed for something that began at `since`, in milliseconds. */
export function isOverdue({ minutes }: Policy, since: number, now: Date): boolean {
  return minutes > 0 && now.getTime() - since > minutes * 60_000;
}
