// Says which syncs are ordinary work, in which nothing may be held. Without this, holding everything would pass.

import { HAND_EDITS } from "./steps/by-hand.ts";

const ORDINARY_KINDS = [
  ...["scale", "scaleControlPlane", "addPool", "addCluster", "addServer", "addApplication"],
  ...["upgrade", "upgradeAll", "upgradeOperator", "rotateTemplate", "rebuildControlPlane"],
  ...["changeVariable", "changeWorkerClass", "relabel", "editConfigMap", "editWorkload"],
  ...["reorderPools", "reorderFiles", "renameFile", "moveToOtherFile"],
];

/**
 * One everyday commit to a fleet that was synced. `earlier` and `latest` are the kinds of the steps before and after
 * the last sync. What was done by hand, such as a pause, can outlast a sync, so no later sync counts.
 */
export function isOrdinaryChange({ earlier, latest, statuses }) {
  const wasSynced = Object.values(statuses).every(({ state }) => state === "synced");
  const isUntouched = !earlier.some((kind) => kind in HAND_EDITS);
  return wasSynced && isUntouched && latest.length === 1 && ORDINARY_KINDS.includes(latest[0]);
}
