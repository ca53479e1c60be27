// How many cases a slow property test draws.

/** `npm run test:quick` draws only the first fifth. `npm test` draws them all. */
export function runs(count) {
  return import.meta.env.MODE === "quick" ? Math.floor(count / 5) : count;
}
