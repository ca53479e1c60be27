// Shares a pool's servers out among the groups that compete for them.

import { groupBy } from "../../lib/collections.ts";

export interface Demand {
  count: number;
  /** The servers that it may take, by index. */
  candidates: ReadonlySet<number>;
}

export interface Allocation {
  /** By demand, how many servers it gets when all are filled at once. */
  filled: number[];
  /** How many more a demand could get, with every other keeping its number. */
  spare(demand: number): number;
  /** The demands that compete with one for the same servers, itself included. */
  rivals(demand: number): number[];
}

/** Servers that the same demands may take are alike, so a pool of thousands is only a few of these. */
interface Bin {
  free: number;
  /** By demand. */
  taken: Map<number, number>;
}

/** A maximum flow. Counting greedily would fail pools that do fit, when a flexible group takes a picky one's servers. */
export function allocate(demands: readonly Demand[], servers: number): Allocation {
  const takers = Array.from({ length: servers }, (_, server) =>
    [...demands.keys()].filter((index) => demands[index]?.candidates.has(server)),
  );
  const bins: Bin[] = [...groupBy(takers, String).values()].map((alike) => ({
    free: alike.length,
    taken: new Map(alike[0].map((demand) => [demand, 0])),
  }));
  const filled = demands.map(({ count }, demand) => fill(bins, demand, count));
  const copy = () => bins.map(({ free, taken }) => ({ free, taken: new Map(taken) }));
  return {
    filled,
    spare: (demand) => fill(copy(), demand, servers),
    rivals(demand) {
      const seen = new Set<number>();
      take(copy(), demand, 1, seen);
      return [...seen].sort((a, b) => a - b);
    },
  };
}

function fill(bins: Bin[], demand: number, wanted: number): number {
  let got = 0;
  while (got < wanted) {
    const more = take(bins, demand, wanted - got, new Set());
    if (more === 0) break;
    got += more;
  }
  return got;
}

/** Takes up to `most` servers from one bin: free ones, or those of a demand that can move elsewhere. */
function take(bins: Bin[], demand: number, most: number, seen: Set<number>): number {
  seen.add(demand);
  const usable = bins.filter(({ taken }) => taken.has(demand));
  const give = (bin: Bin, to: number, amount: number) => bin.taken.set(to, (bin.taken.get(to) ?? 0) + amount);
  const open = usable.find(({ free }) => free > 0);
  if (open) {
    const amount = Math.min(most, open.free);
    open.free -= amount;
    give(open, demand, amount);
    return amount;
  }
  const holdings = usable.flatMap((bin) => [...bin.taken].map(([other, held]) => ({ bin, other, held })));
  for (const { bin, other, held } of holdings) {
    if (held <= 0 || seen.has(other)) continue;
    const moved = take(bins, other, Math.min(most, held), seen);
    if (moved === 0) continue;
    give(bin, other, -moved);
    give(bin, demand, moved);
    return moved;
  }
  return 0;
}
