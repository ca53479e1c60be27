import { defaultFleet } from "../manifest/fleet-config.ts";
import { READING } from "../manifest/rules.ts";
import { finding, startOf } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import type { ConfigBranch } from "../source/config-branch.ts";
import type { LoadRevision } from "./history.ts";
import type { Engine, Revision } from "./revision.ts";
import type { Head } from "./target-runner.ts";

export interface Commits {
  /** Fetches the branch. An unchanged tip gives the very same Head. */
  latest(signal: AbortSignal): Promise<Head>;
  load: LoadRevision;
}

const MOST_COMMITS_BACK = 50;

export function followCommits(engine: Engine, branch: ConfigBranch, path: string): Commits {
  // A revision is let go once two new heads have come and no pass has asked for it.
  let [recent, older] = [
    new Map<string, Promise<Revision | undefined>>(),
    new Map<string, Promise<Revision | undefined>>(),
  ];
  let head: Head | undefined;

  async function read(commit: string): Promise<Revision | undefined> {
    const snapshot = await branch.snapshot(commit);
    const revision = snapshot && (await engine.check(snapshot));
    if (!revision || snapshot.size > 0 || path === "") return revision;
    const problem = {
      at: startOf(path),
      message: `the folder ${path} does not exist`,
      fix: "Restore the folder, or correct --path.",
    };
    return { ...revision, fleet: undefined, targets: new Map(), findings: [finding(READING.emptyPath, problem)] };
  }

  async function load(commit: string): Promise<Revision | undefined> {
    const pending = recent.get(commit) ?? older.get(commit) ?? read(commit);
    recent.set(commit, pending);
    // The next fetch may bring the commit, or mend the clone.
    const forget = () => [recent, older].map((generation) => generation.delete(commit));
    pending.then((revision) => revision ?? forget(), forget);
    return pending;
  }

  /** Broken settings still have to be reported on the targets that there were. */
  async function lastGoodFleet(commit: string): Promise<Fleet> {
    let parent = (await branch.read(commit)).parent;
    for (let back = 0; parent !== undefined && back < MOST_COMMITS_BACK; back++) {
      const fleet = (await read(parent))?.fleet;
      if (fleet) return fleet;
      parent = (await branch.read(parent)).parent;
    }
    return defaultFleet();
  }

  return {
    load,
    latest: (signal) =>
      branch.withTip(signal, async (commit) => {
        if (head?.commit === commit) return head;
        [recent, older] = [new Map(), recent];
        const revision = await load(commit);
        if (!revision) throw new Error("the commit that was just fetched is missing from the cache");
        const { subject } = await branch.read(commit);
        head = { commit, subject, revision, fleet: revision.fleet ?? head?.fleet ?? (await lastGoodFleet(commit)) };
        return head;
      }),
  };
}
