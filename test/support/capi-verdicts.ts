// Puts mutations of Cluster API objects to fleetwright and to the real webhooks, as new objects and as edits.

import fc from "fast-check";
import { expect } from "vitest";
import { remember } from "../../src/lib/collections.ts";
import { withField } from "../../src/lib/json-pointer.ts";
import { INFRASTRUCTURE_TEMPLATES, SAMPLES } from "./capi-samples.ts";
import { loader, snapshotOf } from "./check.ts";
import { mutationsOf } from "./mutations.ts";

/** Errors of a rule that is stricter than the webhooks only in this one case. */
const STRICTER_CASES = {
  "overlapping networks": (_, { rule, message }) => rule === "cluster-api/network" && message.includes("overlaps"),
  "a pool's name that is no label value": ({ original }, { rule }) =>
    original.spec.topology && rule === "cluster-api/name",
  "a class that its clusters no longer fit": ({ isEdit, original }, { rule }) =>
    isEdit && original.kind === "ClusterClass" && rule === "cluster-api/variable",
  "a required field that the conversion fills with nothing": ({ api }, { message }) =>
    api === "v1beta1" && /\.(?:timeout|infrastructureRef|endpoints) is required$/.test(message),
};
const REFUSED_WHEN_NEW = "an edit that would be refused as a new object";

/** The webhooks accept what these refuse. docs/providers/cluster-api.md gives the reasons. */
export const STRICTER_RULES = [
  ...Object.keys(STRICTER_CASES),
  REFUSED_WHEN_NEW,
  "schema/misspelt-reference",
  "cluster-api/missing-reference",
  "cluster-api/reference-namespace",
  "cluster-api/negative-replicas",
  "cluster-api/topology-control-plane-size",
  "cluster-api/selector-changed",
  "cluster-api/stored-default-refused",
  "cluster-api/kubelet-arguments",
];

/** For each API version. A request in v1beta1 costs the server several conversions. */
const COUNTS = {
  v1beta2: { creations: 900, edits: 500, typos: 200 },
  v1beta1: { creations: 500, edits: 200, typos: 100 },
};
/** The webhook asks the running control plane whether it is ready for a version. No file can tell. */
const NOT_YET = /^[^[]*version cannot be changed: /;

const BROKEN_REFERENCE =
  /failed to get apiVersion for kind|machineTemplate\.infrastructure\.\w+: |Ref: Forbidden: cannot be removed/;

function* textsOf(value, path = []) {
  if (typeof value === "string") yield { path, text: value };
  if (typeof value !== "object") return;
  for (const [key, child] of Object.entries(value))
    yield* textsOf(child, [...path, Array.isArray(value) ? Number(key) : key]);
}

/** Drops one character of a text. A long text, such as a Go template, is hit more often than a short one. */
function typosOf(samples, { count, seed }) {
  const places = samples.flatMap((original) =>
    [...textsOf(original.spec, ["spec"])].flatMap(({ path, text }) =>
      [...text].map((_, index) => ({ original, path, text: text.slice(0, index) + text.slice(index + 1) })),
    ),
  );
  const [chosen] = fc.sample(fc.shuffledSubarray(places, { minLength: count, maxLength: count }), { seed, numRuns: 1 });
  return chosen.map(({ original, path, text }) => ({
    original,
    mutant: withField(original, path, text),
    label: `${original.kind} ${original.metadata.name}: ${path.join(".")} set to ${JSON.stringify(text)}`,
  }));
}

/** Each trial is a mutation with its `api` version, and says whether it `isEdit` of the stored original. */
export function trialsOf(seed) {
  return Object.entries(COUNTS).flatMap(([api, { creations, edits, typos }]) => {
    const samples = Object.values(SAMPLES[api]);
    const mutations = [
      ...mutationsOf(samples, { count: edits + creations, seed }),
      ...typosOf(samples, { count: typos, seed }),
    ];
    return mutations.map(({ original, mutant, label }, index) => {
      const isEdit = index < edits && mutant.metadata?.name === original.metadata.name;
      return { api, original, mutant, isEdit, label: `${api} ${isEdit ? "edit" : "new"} ${label}` };
    });
  });
}

/** The samples of each API version live in a namespace of that name. */
function collectionOf({ apiVersion, kind }, namespace) {
  return `/apis/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}${kind.endsWith("s") ? "es" : "s"}`;
}

export async function storeSamples(cluster) {
  for (const [api, files] of Object.entries(SAMPLES)) {
    await cluster.create("/api/v1/namespaces", { metadata: { name: api } });
    const pathOf = (object) => `${collectionOf(object, api)}/${object.metadata.name}`;
    const { "topology.yaml": topology, ...others } = files;
    for (const object of [...INFRASTRUCTURE_TEMPLATES, ...Object.values(others)])
      await cluster.apply(pathOf(object), object);
    const classPath = pathOf(SAMPLES.v1beta2["class.yaml"]);
    await expect
      .poll(async () => (await cluster.get(classPath)).status?.conditions, { timeout: 120_000, interval: 500 })
      .toContainEqual(expect.objectContaining({ type: "VariablesReady", status: "True" }));
    await cluster.apply(pathOf(topology), topology);
  }
}

/** Why the real server refuses a trial, in a dry run. Undefined if it does not. */
async function refusalOf(cluster, { api, mutant, isEdit }) {
  const [collection, query] = [collectionOf(mutant, api), "dryRun=All&fieldValidation=Strict&fieldManager=human"];
  const { status, body } = isEdit
    ? await cluster.call(
        "PATCH",
        `${collection}/${mutant.metadata.name}?${query}&force=true`,
        mutant,
        "application/apply-patch+yaml",
      )
    : await cluster.call("POST", `${collection}?${query}`, mutant);
  // The server finds that a name is taken only after all of its checks have passed.
  if (status < 300 || body.reason === "AlreadyExists" || NOT_YET.test(body.message)) return undefined;
  if (/deadline exceeded|connection refused/.test(body.message)) throw new Error(`No verdict: ${body.message}`);
  return body.message;
}

/** Beside a sample, we get only the objects that its webhook would look up. */
function load({ api, original, isEdit }, object, base) {
  const beside = {
    ...(original.spec.topology && { "class.yaml": SAMPLES[api]["class.yaml"] }),
    ...(isEdit && original.kind === "ClusterClass" && { "topology.yaml": SAMPLES[api]["topology.yaml"] }),
  };
  return loader.load(snapshotOf({ ...beside, "object.yaml": object }), { base });
}

const loadedOriginals = new Map();

/** Our errors on a trial, without those about the objects that its original refers to, which we left out. */
async function errorsOf(trial) {
  const { api, original, mutant, isEdit } = trial;
  const key = [api, original.kind, original.metadata.name, isEdit].join();
  const before = await remember(loadedOriginals, key, () => load(trial, original));
  const { findings } = await load(trial, mutant, isEdit ? before : undefined);
  const isLeftOut = ({ rule, message }) =>
    rule === "cluster-api/missing-reference" && before.findings.some((each) => each.message === message);
  return findings.filter((found) => found.severity === "error" && !isLeftOut(found));
}

/** Both verdicts on a trial, as `tally` takes them. */
export async function verdictOf(cluster, trial) {
  const [refusal, errors] = await Promise.all([refusalOf(cluster, trial), errorsOf(trial)]);
  // In v1beta1 the server follows a reference too. There, our rules on references agree with it.
  if (BROKEN_REFERENCE.test(refusal ?? ""))
    return { label: trial.label, refusal, errors: errors.map((error) => ({ ...error, rule: "a broken reference" })) };
  if (refusal || errors.length === 0) return { label: trial.label, refusal, errors };
  const isRefusedWhenNew = trial.isEdit && (await refusalOf(cluster, { ...trial, isEdit: false }));
  const named = errors.map((error) => {
    const stricter = Object.keys(STRICTER_CASES).find((name) => STRICTER_CASES[name](trial, error));
    return { ...error, rule: isRefusedWhenNew ? REFUSED_WHEN_NEW : (stricter ?? error.rule) };
  });
  return { label: trial.label, refusal, errors: named };
}
