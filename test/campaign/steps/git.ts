// Steps that rewrite git's history, or paste approvals into it.

import { ancestry } from "../world/repository.ts";

export function stopsIn({ held, waiting, failed }) {
  return [...held, ...waiting, ...failed];
}

export function paste(world, lines) {
  const added = [...new Set(lines)].filter((line) => !world.fleet().approvals.includes(line));
  if (added.length === 0) return undefined;
  return world.commit((fleet) => {
    fleet.approvals.push(...added);
    return `paste ${added.join(" ")}`;
  });
}

function offeredLines({ statuses }) {
  return Object.values(statuses)
    .flatMap(stopsIn)
    .flatMap(({ approval }) => approval ?? []);
}

export const GIT_STEPS = {
  revert({ repository }, random) {
    const earlier = repository.commits.at(-2 - random.int(2));
    if (!earlier) return undefined;
    repository.push(earlier.fleet);
    return `revert to ${earlier.name}`;
  },
  squash({ repository }) {
    repository.push(repository.tip().fleet, null);
    return "squash all commits into one, and force-push";
  },
  amend({ repository }) {
    const [tip, parent, grandparent = null] = ancestry(repository.tip());
    if (!parent) return undefined;
    repository.push(tip.fleet, grandparent);
    return `squash ${parent.name} and ${tip.name}, and force-push`;
  },
  reset({ repository }) {
    const [, parent] = ancestry(repository.tip());
    if (!parent) return undefined;
    repository.push(parent.fleet, parent.parent ?? null);
    return `drop the last commit, and force-push the files of ${parent.name}`;
  },
};

export const APPROVAL_STEPS = {
  approveOne(world, random) {
    // A line may hold a UID, which differs from run to run.
    const line = random.pick(offeredLines(world), (each) => each.replace(/was: .*/, ""));
    return line && paste(world, [line]);
  },
  approveAll: (world) => paste(world, offeredLines(world)),
};
