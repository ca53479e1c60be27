// If all or part of the inventory is lost, finds in the status branch the objects that git has dropped and that may still be live.

import { kindOfId } from "../lib/kube/object.ts";
import type { Live, ServedKinds } from "../model/backend.ts";
import type { Entry, Inventory } from "../model/inventory.ts";
import { INVENTORY_FORMAT } from "../model/inventory.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Member, Unit } from "../model/unit.ts";
import type { History } from "./history.ts";

export interface Recovery {
  stored: Inventory | undefined;
  published: TargetStatus;
  /** What git wants now. Those objects get their entries in the usual way. */
  desired: ReadonlyMap<string, Member>;
  history: History;
  served: ServedKinds;
  /** Once the target has been read. The names of some rendered objects depend on what is live. */
  live?: Live;
}

export function isIncomplete(stored: Inventory | undefined): boolean {
  return stored === undefined || stored.missingParts !== undefined;
}

/** A recovered entry only brings its object to someone's attention. It is never pruned without an approval. */
export async function withRecoveredEntries(recovery: Recovery): Promise<Inventory | undefined> {
  const { stored, published, desired } = recovery;
  if (!isIncomplete(stored)) return stored;
  const entries = new Map(stored?.entries);
  for (const entry of await formerEntries(recovery)) {
    if (!entries.has(entry.id) && !desired.has(entry.id)) entries.set(entry.id, { ...entry, recovered: true });
  }
  if (entries.size === (stored?.entries.size ?? 0)) return stored;
  const { fleet, target, revision } = published;
  const header = stored?.header ?? {
    formatVersion: INVENTORY_FORMAT,
    fleet,
    target,
    revision,
    appliedRevision: null,
    approvals: [],
  };
  return { ...stored, header, entries };
}

/** The commits know the most about an object, so their entries come first. */
async function formerEntries({ published, history, served, live }: Recovery): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const revision of new Set([published.revision, published.appliedRevision ?? published.revision])) {
    const units = (await history.unitsAt(revision, served))?.units ?? [];
    for (const unit of units) entries.push(...entriesOf(unit, revision, live));
  }

  const providers = new Map(
    published.units.filter(({ health }) => health !== "unmanaged").map(({ name, provider }) => [name, provider]),
  );
  const stopped = [...published.held, ...published.waiting, ...published.failed].map(({ object }) => object);
  for (const id of [...providers.keys(), ...stopped].filter((each) => each.includes("/"))) {
    const apiVersion = served(kindOfId(id))?.apiVersions[0] ?? "v1";
    entries.push({ id, apiVersion, unit: id, provider: providers.get(id) ?? "", file: "" });
  }
  return entries;
}

function entriesOf({ name: unit, provider, members, renderAgainst }: Unit, revision: string, live?: Live): Entry[] {
  const rendered = live && renderAgainst ? renderAgainst(live) : members;
  return rendered.map(({ id, object, file }) => ({
    id,
    apiVersion: object.apiVersion,
    unit,
    provider,
    file,
    revision,
  }));
}
