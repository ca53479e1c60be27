// Runs one history twice in a daemon: with full passes, and with passes that save work. Both must do and say the same.

import { embeddedStores } from "./campaign.ts";
import { runHistory } from "./run.ts";

const UID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;
const DIGEST = /(?<="digest":")[^"]+/g;

/** UIDs are random, and so are the digests that are made from them. Each gets the number of its first appearance. */
function numbered(syncs) {
  const numbers = new Map();
  function numberOf(text) {
    if (!numbers.has(text)) numbers.set(text, `#${numbers.size}`);
    return numbers.get(text);
  }
  return syncs.map((sync) => JSON.parse(JSON.stringify(sync).replace(UID, numberOf).replace(DIGEST, numberOf)));
}

/** Returns the writes and the statuses of each sync, the checker's breach, and how much work was done. */
export async function traceOf(history, passes, guards) {
  const syncs = [];
  const figures = { examined: 0, there: 0, skipped: 0 };
  function onSync({ writes, statuses }) {
    // Only a target that skips commits needs that field.
    const shared = JSON.parse(
      JSON.stringify(statuses, (key, value) => (key === "inventoryRevision" ? undefined : value)),
    );
    syncs.push({ writes: writes.map(({ site, verb, id }) => `${site}: ${verb} ${id}`), statuses: shared });
  }
  const { breach } = await runHistory(history, {
    stores: embeddedStores(),
    guards,
    daemon: { passes, figures, onSync },
  });
  return { trace: { syncs: numbered(syncs), breach: breach?.rule }, figures };
}
