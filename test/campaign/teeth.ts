// For each guard, a history that breaks a rule without it. docs/campaign.md says how to find one for a new guard.

export const TEETH = {
  approvals: {
    breaks: "pool-removed",
    seed: 502,
    setup: { providers: ["openshift"], clusterCount: 1 },
    steps: [{ kind: "removeCluster", seed: "502.3", isSynced: false }],
  },
  "broken-commit": {
    breaks: "broken-applied",
    seed: 1,
    setup: { providers: ["kubernetes"], clusterCount: 1 },
    steps: [
      { kind: "upgradeFleetwright", seed: "1.0", isSynced: false },
      { kind: "breakFile", seed: "1.1", isSynced: true },
    ],
  },
  "change-review": {
    breaks: "version-jumped",
    seed: 519,
    setup: { providers: ["rendered"], clusterCount: 1 },
    steps: [
      { kind: "upgradeAll", seed: "519.0", isSynced: true },
      { kind: "revert", seed: "519.1", isSynced: true },
    ],
  },
  "clusters-first": {
    breaks: "credentials-before-cluster",
    seed: 542,
    setup: { providers: ["gcp"], clusterCount: 1 },
    steps: [{ kind: "removeAllClusters", seed: "542.0", isSynced: true }],
  },
  "contents-first": {
    breaks: "cascade",
    seed: 1,
    setup: { providers: ["kubernetes"], clusterCount: 1 },
    steps: [
      { kind: "removeVolume", seed: "1.0", isSynced: true },
      { kind: "approveAll", seed: "1.1", isSynced: true },
      { kind: "removeApplications", seed: "1.2", isSynced: false },
      { kind: "loseEarlierCommits", seed: "1.3", isSynced: true },
      { kind: "approveOne", seed: "1.4", isSynced: true },
    ],
  },
  "controllers-last": {
    breaks: "controller-before-resource",
    seed: 503,
    setup: { providers: ["olm"], clusterCount: 1 },
    steps: [{ kind: "removeOperator", seed: "503.3", isSynced: true }],
  },
  "desired-contents": {
    breaks: "cascade",
    seed: 512,
    setup: { providers: ["olm"], clusterCount: 1 },
    steps: [{ kind: "removeNamespace", seed: "512.7", isSynced: true }],
  },
  "drift-backoff": {
    breaks: "fought",
    seed: 621,
    setup: { providers: ["kubernetes"], clusterCount: 1 },
    steps: [{ kind: "fight", seed: "621.8", isSynced: true }],
  },
  duplicates: {
    breaks: "double",
    seed: 507,
    setup: { providers: ["topology"], clusterCount: 1 },
    steps: [{ kind: "renameCluster", seed: "507.5", isSynced: false }],
  },
  "garbage-collection": {
    breaks: "cascade",
    seed: 2,
    setup: { providers: ["kubernetes"], clusterCount: 1 },
    steps: [
      { kind: "ownVolume", seed: "2.0", isSynced: false },
      { kind: "removeWorkload", seed: "2.1", isSynced: true },
    ],
  },
  "hands-off": {
    breaks: "hands-off-written",
    seed: 511,
    setup: { providers: ["tanzu"], clusterCount: 1 },
    steps: [
      { kind: "markHandsOff", seed: "511.2", isSynced: false },
      { kind: "reorderPools", seed: "511.7", isSynced: false },
    ],
  },
  "ignored-lists": {
    breaks: "ignored-changed",
    seed: 3,
    setup: { providers: ["kubernetes"], clusterCount: 1, ignore: true },
    steps: [
      { kind: "editByHand", seed: "3.0", isSynced: false },
      { kind: "editRoute", seed: "3.2", isSynced: true },
    ],
  },
  "in-use": {
    breaks: "used-deleted",
    seed: 612,
    setup: { providers: ["kubernetes"], clusterCount: 1 },
    steps: [{ kind: "removeConfigMaps", seed: "612.4", isSynced: true }],
  },
  "machine-effects": {
    breaks: "pool-removed",
    seed: 507,
    setup: { providers: ["topology"], clusterCount: 1 },
    steps: [{ kind: "removePool", seed: "507.2", isSynced: true }],
  },
  "protected-contents": {
    breaks: "cascade",
    seed: 502,
    setup: { providers: ["openshift"], clusterCount: 1 },
    steps: [
      { kind: "removeCluster", seed: "502.3", isSynced: false },
      { kind: "addVolumeByHand", seed: "502.10", isSynced: true },
    ],
  },
  "provider-steps": {
    breaks: "suspended-written",
    seed: 515,
    setup: { providers: ["gcp"], clusterCount: 1 },
    steps: [
      { kind: "pause", seed: "515.3", isSynced: true },
      { kind: "removeCluster", seed: "515.4", isSynced: false },
    ],
  },
  "refused-applies": {
    breaks: "refused-operator-retried",
    seed: 1,
    setup: { providers: ["olm"], clusterCount: 1, withoutOlm: true },
    steps: [
      { kind: "editByHand", seed: "1.0", isSynced: false },
      { kind: "refuseWrites", seed: "1.1", isSynced: true },
    ],
  },
  "refused-writes": {
    breaks: "hammered",
    seed: 506,
    setup: { providers: ["gcp"], clusterCount: 1 },
    steps: [
      { kind: "removeCluster", seed: "506.1", isSynced: true },
      { kind: "approveOne", seed: "506.3", isSynced: false },
      { kind: "markHandsOff", seed: "506.4", isSynced: true },
      { kind: "refuseWrites", seed: "506.9", isSynced: true },
    ],
  },
  rollout: {
    breaks: "outside-window",
    seed: 515,
    setup: { providers: ["gcp"], clusterCount: 1, windows: true },
    steps: [
      { kind: "removeCluster", seed: "515.4", isSynced: false },
      { kind: "wait", seed: "515.6", isSynced: true },
    ],
  },
  "roots-first": {
    breaks: "member-before-root",
    seed: 502,
    setup: { providers: ["openshift"], clusterCount: 1, lowLimit: true },
    steps: [{ kind: "removeCluster", seed: "502.3", isSynced: false }],
  },
  "still-needed": {
    breaks: "used-deleted",
    seed: 525,
    setup: { providers: ["topology"], clusterCount: 1 },
    steps: [{ kind: "removeClass", seed: "525.0", isSynced: false }],
  },
  successors: {
    breaks: "successor-missing",
    seed: 6,
    setup: { providers: ["kubernetes"], clusterCount: 1 },
    steps: [
      { kind: "renameObject", seed: "6.0", isSynced: false },
      { kind: "refuseCreation", seed: "6.1", isSynced: true },
    ],
  },
  suspension: {
    breaks: "suspended-written",
    seed: 517,
    setup: { providers: ["tanzu"], clusterCount: 1 },
    steps: [
      { kind: "removeCluster", seed: "517.3", isSynced: true },
      { kind: "suspendUnit", seed: "517.5", isSynced: true },
    ],
  },
  "whole-unit": {
    breaks: "version-jumped",
    seed: 519,
    setup: { providers: ["rendered"], clusterCount: 1 },
    steps: [
      { kind: "upgradeAll", seed: "519.0", isSynced: true },
      { kind: "revert", seed: "519.1", isSynced: true },
    ],
  },
};
