// Seeded choices that stay the same when a history shrinks.

import { createHash } from "node:crypto";

export function createRandom(seed) {
  let draws = 0;
  const numberFor = (text) => createHash("md5").update(`${seed} ${text}`).digest().readUInt32BE() / 2 ** 32;
  const next = () => numberFor(draws++);
  return {
    /** From 0 up to, and without, `end`. */
    int: (end) => Math.floor(next() * end),
    chance: (probability) => next() < probability,
    /** Each candidate draws a lot by its name, so taking other candidates away does not change the winner. */
    pick(candidates, nameOf = (candidate) => candidate.name ?? String(candidate)) {
      const draw = draws++;
      const lots = candidates.map((candidate) => numberFor(`${draw} ${nameOf(candidate)}`));
      return candidates[lots.indexOf(Math.min(...lots))];
    },
    /** One of the keys, each as likely as its weight. */
    weighted(weights) {
      let rest = next() * Object.values(weights).reduce((sum, weight) => sum + weight, 0);
      for (const [key, weight] of Object.entries(weights)) {
        rest -= weight;
        if (rest < 0) return key;
      }
    },
  };
}
