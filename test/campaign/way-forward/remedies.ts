// The advice that a report can give beside an approval or a time, and how a person follows each piece.

import { CLAIM_LABEL, HANDS_OFF, HARDWARE, nameOf } from "../checker/objects.ts";
import { wantedAt } from "../checker/wanted.ts";
import { FIRST_MINOR } from "../fleet/bare-metal.ts";
import { filesOf, SETTINGS_FILE } from "../fleet/files.ts";

/** "Push a fix": drops the approvals that the findings point at, or else goes back to the last commit without errors. */
export function mendErrors(world) {
  const lines = world.repository.tip().files[SETTINGS_FILE].split("\n");
  const blamed = Object.values(world.statuses)
    .flatMap(({ findings }) => findings)
    .filter(({ severity, file }) => severity === "error" && file === SETTINGS_FILE)
    .map(({ line }) => lines[line - 1]?.trim());
  return world.commit((fleet) => {
    const kept = fleet.approvals.filter((line) => !blamed.includes(line));
    if (kept.length < fleet.approvals.length) {
      fleet.approvals = kept;
      return "remove the approvals that are errors";
    }
    const valid = world.validCommits.at(-1) ?? world.repository.commits[0];
    Object.assign(fleet, { brokenFile: undefined }, structuredClone(valid.fleet));
    return `go back to ${valid.name}`;
  });
}

function itemWith(fleet, site, id) {
  const has = (item) =>
    wantedAt({ files: filesOf({ ...fleet, brokenFile: undefined, items: [item] }) }, site).objects.has(id);
  return fleet.items.find((item) => item.site === site && has(item));
}

function putBack({ world, site, id }) {
  if (itemWith(world.fleet(), site.name, id)) return undefined;
  for (const { fleet: earlier } of world.repository.commits.toReversed()) {
    const item = itemWith(earlier, site.name, id);
    // If git still has the item, the object left with one of its pools, which has a stop of its own.
    if (!item || world.fleet().items.some(({ name, site }) => name === item.name && site === item.site)) continue;
    return world.commit((fleet) => {
      fleet.items.push(item);
      return `put ${item.name} back`;
    });
  }
  return undefined;
}

function takeOut({ world, site, id }) {
  return world.commit((fleet) => {
    const item = itemWith(fleet, site.name, id);
    fleet.items = fleet.items.filter((other) => other !== item);
    return item && `take ${item.name} out`;
  });
}

/** Puts a cluster back to a version. The campaign counts bare-metal versions in minors, and others in patches. */
function pin({ world, site, id }, version) {
  const [, minor, patch] = /1\.(\d+)(?:\.(\d+))?/.exec(version ?? "") ?? [];
  return world.commit((fleet) => {
    const item = itemWith(fleet, site.name, id);
    const pinned = item?.type === "bareMetal" ? minor - FIRST_MINOR : Number(patch);
    if (!item || Number.isNaN(pinned) || item.version === pinned) return undefined;
    item.version = pinned;
    return `pin ${item.name} at ${version}`;
  });
}

async function patchLive(site, id, change, story) {
  if (!site.objects.has(id)) return undefined;
  await site.patch(site.objects.get(id), change);
  return `${story} ${id}`;
}

async function deleteByHand({ site, named }) {
  if (!site.objects.has(named)) return undefined;
  await site.purge(site.objects.get(named));
  return `delete ${named} by hand`;
}

function unmark(site, id) {
  return patchLive(site, id, { metadata: { annotations: { [HANDS_OFF]: null } } }, "unmark");
}

function release({ site, id }) {
  const server = `${HARDWARE}/eksa-system/${nameOf(id).replace(/^bmc-|-auth$/g, "")}`;
  return patchLive(site, server, { metadata: { labels: { [CLAIM_LABEL]: null } } }, "release");
}

function editTarget({ world, site }, story, change) {
  return world.commit((fleet) => {
    Object.assign(
      fleet.targets.find((target) => target.site === site.name),
      change,
    );
    return story;
  });
}

/** `named` is what the first group of `advice` has matched. */
export const REMEDIES = [
  {
    advice: /Remove suspend from fleetwright.yaml/,
    follow: (stop) => editTarget(stop, "resume the target", { suspend: undefined }),
  },
  {
    advice: /with --adopt/,
    follow({ world }) {
      world.nextSync.adopt = true;
      return "run with --adopt";
    },
  },
  {
    advice: /Set the mode back/,
    follow(stop) {
      const { world, site } = stop;
      const { fleet } = world.repository.commits.find(({ id }) => id === world.statuses[site.name].revision);
      const reported = fleet.targets.find((target) => target.site === site.name).tinkerbellMode;
      const tinkerbellMode = reported === "native" ? "rendered" : "native";
      return editTarget(stop, "set the mode back", { tinkerbellMode });
    },
  },
  {
    advice: /webhook "policy.example.com" denied/,
    follow: ({ site, id }) => site.refusing.delete(id) && `have the webhook allow ${id}`,
  },
  {
    advice: /not tried again until the commit changes/,
    follow: ({ world }) => world.commit(() => "push an empty commit"),
  },
  {
    advice: /(\S+) is paused/,
    follow: ({ site, named }) => patchLive(site, named, { spec: { paused: null } }, "unpause"),
  },
  { advice: /Pin it at ([^\s,]+)/, follow: (stop) => pin(stop, stop.named) },
  { advice: /skips a minor, from (\S+) to/, follow: (stop) => pin(stop, stop.named) },
  { advice: /Make two commits/, follow: (stop) => pin(stop, stop.site.objects.get(stop.id)?.spec.kubernetesVersion) },
  { advice: /Remove that mark/, follow: ({ site, id }) => unmark(site, id) },
  { advice: /To retire the server|wait until it is released/, follow: release },
  {
    advice: /failed\. Repair it|has failed\./,
    follow({ world }) {
      const failed = world.sites.flatMap((site) => [...site.failed]);
      for (const site of world.sites) site.failed.clear();
      return failed.length > 0 && `repair ${failed.join(", ")}`;
    },
  },
  { advice: /It holds the protected ([^\s,]*[^\s,.]).* Delete each by hand/, follow: deleteByHand },
  { advice: /It is needed by (\S+), which has to go first.* delete it/, follow: deleteByHand },
  { advice: /Take this change out of git/, follow: takeOut },
  {
    advice: /namespace (\S+) does not exist\. Add a Namespace manifest/,
    follow: (stop) => putBack({ ...stop, id: `Namespace/${stop.named}` }),
  },
  { advice: /would take ([^\s,]+).* remove that mark first/, follow: ({ site, named }) => unmark(site, named) },
  { advice: /Put it back in git(?!, and remove that mark)/, follow: putBack },
  {
    advice: /It is needed by (\S+), which stays/,
    // A user that git has dropped too has a stop of its own, which says what to do.
    follow: (stop) => wantedAt(stop.world.repository.tip(), stop.site.name).objects.has(stop.named) && putBack(stop),
  },
];
