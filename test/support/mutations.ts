// Makes seeded mutations of valid manifests, and compares our verdicts on them with a real judge's.

import fc from "fast-check";

/** Values that people mistype, or that lie at the edge of a rule. */
const ODD_TEXTS = [
  "",
  "a",
  "A",
  "a_b",
  "a.b",
  "a/b",
  "/a",
  "../a",
  "-a",
  "a b",
  "0",
  "-1",
  "10%",
  "150%",
  "1x",
  "a".repeat(64),
  "a".repeat(254),
];
const ODD_NUMBERS = [-1, 0, 1, 2, 3, 100, 101, 4096, 30_000, 65_536, 2 ** 31 - 1];
const UNTOUCHED = ["apiVersion", "kind"];

const isContainer = (value) => typeof value === "object" && value !== null;
/** Fields of one name, in containers of one name, are taken to hold the same sort of value. */
const sortOf = (path) =>
  path
    .filter((step) => typeof step === "string")
    .slice(-2)
    .join(".") + (typeof path.at(-1) === "number" ? "[]" : "");

function* nodesOf(value, path = []) {
  if (path.length === 1 && UNTOUCHED.includes(path[0])) return;
  if (path.length > 0) yield { path, value };
  if (!isContainer(value)) return;
  for (const [key, child] of Object.entries(value))
    yield* nodesOf(child, [...path, Array.isArray(value) ? Number(key) : key]);
}

/** Each changes `parent[key]` in place, and returns what it did. */
const EDITS = {
  remove(parent, key) {
    if (Array.isArray(parent)) parent.splice(key, 1);
    else delete parent[key];
    return "removed";
  },
  spoil(parent, key, { pick }) {
    const value = parent[key];
    if (isContainer(value)) parent[key] = Array.isArray(value) ? [] : {};
    else if (typeof value === "boolean") parent[key] = !value;
    else parent[key] = pick(typeof value === "number" ? ODD_NUMBERS : ODD_TEXTS);
    return `set to ${JSON.stringify(parent[key]).slice(0, 40)}`;
  },
  borrow(parent, key, { pick, alike }) {
    parent[key] = structuredClone(pick(alike));
    return `set to ${JSON.stringify(parent[key]).slice(0, 80)}`;
  },
  grow(parent, key, tools) {
    const value = parent[key];
    const others = tools.alike.filter(isContainer).flatMap(Object.entries);
    if (!isContainer(value) || others.length === 0) return EDITS.spoil(parent, key, tools);
    const [name, child] = structuredClone(tools.pick(others));
    if (Array.isArray(value)) value.push(child);
    else value[name] = child;
    return `gained ${name}: ${JSON.stringify(child).slice(0, 80)}`;
  },
};

/** Returns up to `count` different `{ original, mutant, label }`. The same seed gives the same ones. */
export function mutationsOf(samples, { count, seed }) {
  const bySort = new Map();
  const places = samples.flatMap((sample) => [...nodesOf(sample)].map((node) => ({ sample, ...node })));
  for (const { path, value } of places) bySort.set(sortOf(path), [...(bySort.get(sortOf(path)) ?? []), value]);
  const numbers = fc.sample(fc.nat(), { seed, numRuns: count * 20, unbiased: true });
  const pick = (list) => list[(numbers.pop() ?? 0) % list.length];

  const seen = new Set(samples.map((sample) => JSON.stringify(sample)));
  const mutations = [];
  while (mutations.length < count && numbers.length > 0) {
    const { sample, path } = pick(places);
    const mutant = structuredClone(sample);
    const parent = path.slice(0, -1).reduce((value, step) => value[step], mutant);
    const edit = pick([EDITS.remove, EDITS.spoil, EDITS.spoil, EDITS.borrow, EDITS.grow, EDITS.grow]);
    const done = edit(parent, path.at(-1), { pick, alike: bySort.get(sortOf(path)) });
    const text = JSON.stringify(mutant);
    if (seen.has(text)) continue;
    seen.add(text);
    mutations.push({
      original: sample,
      mutant,
      label: `${sample.kind} ${sample.metadata.name}: ${path.join(".")} ${done}`,
    });
  }
  return mutations;
}

/**
 * Each verdict has a `label`, the judge's `refusal` if there is one, and our `errors`. An error of one of the
 * `stricterRules` is no false alarm, and catches no refusal either.
 */
export function tally(verdicts, stricterRules = []) {
  const counted = ({ errors }) => errors.filter(({ rule }) => !stricterRules.includes(rule));
  const refused = verdicts.filter(({ refusal }) => refusal);
  const missed = refused.filter((verdict) => counted(verdict).length === 0);
  const alarms = verdicts.filter((verdict) => !verdict.refusal && counted(verdict).length > 0);
  return {
    mutations: verdicts.length,
    refused: refused.length,
    caughtShare: 1 - missed.length / refused.length,
    missed: missed.map(({ label, refusal }) => `${label} => ${refusal}`),
    falseAlarms: alarms.map(
      (verdict) => `${verdict.label} => ${counted(verdict)[0].rule}: ${counted(verdict)[0].message}`,
    ),
  };
}
