// The rules that guards hold a write for. A waiver under `spec.approvals` names one of them.

import type { RuleInfo } from "./finding.ts";

function syncRule(name: string, reason: string, fix: string): RuleInfo {
  return { id: `sync/${name}`, severity: "error", reason, fix, mandatory: true };
}

export const SYNC_RULES = {
  unaskedReplacement: syncRule(
    "unasked-replacement",
    "Undoing a hand edit, adopting a cluster or upgrading fleetwright must not reinstall machines by the way.",
    "Make git match the live object, or waive it for this one change.",
  ),
  unaskedRemoval: syncRule(
    "unasked-removal",
    "A first sync, or the end of autoscaling, must not shrink a running pool only because git has a smaller number.",
    "Make git match the live object, or waive it for this one change.",
  ),
  rollsManyClusters: syncRule(
    "rolls-many-clusters",
    "An edit to a shared class or config reaches all its clusters at once, so canaries and turns cannot pace it.",
    "Copy it under a new name, edit the copy, and move the clusters to it. Or waive it for this one change.",
  ),
  duplicateIdentity: syncRule(
    "duplicate-identity",
    "A second object with a server's MAC can have that server wiped, and two clusters cannot share an endpoint.",
    "Keep the old name, or remove the old object first. If the two are on separate networks, waive it.",
  ),
  inUse: syncRule(
    "in-use",
    "A pod cannot start again, and a rollout cannot finish, once an object that it refers to is gone.",
    "Put the object back in git, or stop using it. To delete it anyway, waive it.",
  ),
  garbageCollection: syncRule(
    "garbage-collection",
    "When an owner is deleted, Kubernetes deletes everything that it owns, whatever protects those objects.",
    "Remove the ownerReferences of what is to stay. To let it go with its owner, waive it.",
  ),
  ignoredList: syncRule(
    "ignored-list",
    "If the items of a list have no key, an ignored value could end up in the wrong item.",
    "Add or remove items in one commit, and edit them in another. To take git's values for them, waive it.",
  ),
} satisfies Record<string, RuleInfo>;
