// Makes a failing history as short and as plain as it can be while it still breaks the same rule.

import { runHistory } from "./run.ts";

function* simplerThan(history) {
  const { setup, steps } = history;
  const withSetup = (change) => ({ ...history, setup: { ...setup, ...change } });
  for (const step of steps.toReversed()) yield { ...history, steps: steps.filter((other) => other !== step) };
  for (const [name, value] of Object.entries(setup)) {
    if (value && !["providers", "clusterCount"].includes(name)) yield withSetup({ [name]: false });
  }
  if (setup.providers.length > 1) yield* setup.providers.map((provider) => withSetup({ providers: [provider] }));
  if (setup.clusterCount > 1) yield withSetup({ clusterCount: setup.clusterCount - 1 });
}

/** `run` is the failing run of `history`. Returns the shrunk history with its run. */
export async function shrink(history, run, options) {
  for (const simpler of simplerThan(history)) {
    const attempt = await runHistory(simpler, options);
    if (attempt.breach?.rule === run.breach.rule) return shrink(simpler, attempt, options);
  }
  return { history, run };
}

export function describeFailure({ history: { seed, setup, steps }, run: { breach, story, verdicts } }) {
  const settings = Object.entries(setup)
    .filter(([, value]) => value)
    .map(([name, value]) => (value === true ? name : `${name} ${value}`));
  const lastWrites = verdicts.at(-1).writes.map(({ verb, id, site }) => `    ${verb} ${id} on ${site}`);
  const lines = [`A fleet with ${settings.join(", ")}`, ...story, ...lastWrites, breach.message];
  // This line can be pasted into teeth.ts.
  lines.push(JSON.stringify({ breaks: breach.rule, seed, setup, steps }));
  return [`Seed ${seed} breaks the rule ${breach.rule}:`, ...lines].join("\n    ");
}
