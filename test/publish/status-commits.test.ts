// Publishes random series of statuses to a real repository, and lets git judge what arrives.

import { createHash } from "node:crypto";
import { chmodSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { publish } from "../../src/publish/status-branch.ts";
import { printableJson } from "../../src/report/printable-json.ts";
import { openClone } from "../../src/source/clone.ts";
import { connectionOver } from "../../src/source/connection.ts";
import { openRemote } from "../../src/source/remote.ts";
import { openStatusBranch } from "../../src/source/status-branch.ts";
import { scratch } from "../support/programs.ts";
import { git } from "../support/repo.ts";
import { clusterStatus, targetStatus } from "../support/statuses.ts";

const BRANCH = "fleet-status";
const { signal } = new AbortController();
/** git sorts the folder "ams" after "ams-2" and "ams.1", and before "ams0". */
const TARGETS = ["ams", "ams-2", "ams.1", "ams0"];
const KINDS = ["ConfigMap/shop", "Deployment.apps/shop", "Deployment.other/shop", "Cluster.x/a", "Cluster.x/b"];

function createOrigin() {
  const origin = scratch();
  git(origin, "init", "--bare");
  git(origin, "config", "receive.fsckObjects", "true");
  return origin;
}

/** `rewrite` may change each answer of the server, which it gets as latin1. */
function openWriter(origin, { cache = scratch(), rewrite = (answer) => answer } = {}) {
  const remote = openRemote(origin, {});
  const requests = [];
  const connect = (limits) =>
    connectionOver(async (service, input) => {
      if (input) requests.push({ service, bytes: input.length });
      const answer = await remote.connect(limits).exchange(service, input);
      return Buffer.from(rewrite(answer.toString("latin1"), input), "latin1");
    });
  const branch = openStatusBranch(openClone({ ...remote, connect }, cache, { shallow: true }), BRANCH);
  return { branch, cache, requests, publish: (...statuses) => publish(branch, { statuses }, signal) };
}

function unitAt(index, fields = {}) {
  const name = `${KINDS[index % KINDS.length]}/n${Math.floor(index / KINDS.length)}`;
  const plain = { name, provider: "x", health: "ready", message: createHash("md5").update(name).digest("hex") };
  return name.startsWith("Cluster") ? clusterStatus("", { name, ...fields }) : { ...plain, ...fields };
}

const byName = (units) => units.toSorted((a, b) => (a.name < b.name ? -1 : 1));

function statusWith(target, size) {
  const units = byName(Array.from({ length: size }, (_, index) => unitAt(index)));
  return targetStatus({ target, units, committedAt: "2020-01-01T00:00:00Z" });
}

function withUnit(status, unit) {
  return { ...status, units: byName([...status.units.filter(({ name }) => name !== unit.name), unit]) };
}

const statusText = (origin, target) => git(origin, "show", `${BRANCH}:targets/${target}/status.json`);

/** The ids of the files that a publisher writes for these statuses, if it has seen none of their objects before. */
async function filesFromScratch(statuses) {
  const files = {};
  const update = async (change) => {
    for (const [path, content] of change(new Map()).files) {
      const bytes = Buffer.from(String(content));
      files[path] = createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
    }
  };
  await publish({ update }, { statuses: JSON.parse(JSON.stringify(statuses)) }, signal);
  return files;
}

function filesOn(origin) {
  const lines = git(origin, "ls-tree", "-r", BRANCH).split("\n");
  return Object.fromEntries(lines.map((line) => line.split(/\s/)).map(([, , id, path]) => [path, id]));
}

const message = fc.constantFrom("", "no node", "é \u{1f600} \u202e ##[error]", 'a "b"\n  ]');
const health = fc.constantFrom("ready", "progressing", "degraded", "failed");
const EDITS = fc.oneof(
  fc.tuple(fc.nat(900), health, message).map(
    ([index, health, message]) =>
      (status) =>
        withUnit(status, unitAt(index, { health, message })),
  ),
  fc.tuple(fc.nat(600), fc.nat(300)).map(([start, length]) => (status) => ({
    ...status,
    units: status.units.toSpliced(start + 1, length),
  })),
  fc.nat(9).map((digit) => (status) => ({ ...status, revision: String(digit).repeat(40) })),
  fc.tuple(fc.nat(12), message).map(([length, by]) => (status) => {
    const entry = (_, index) => ({
      object: unitAt(index).name,
      fields: [],
      by,
      at: "2020-01-01T00:00:00Z",
      corrected: true,
    });
    return { ...status, drift: Array.from({ length }, entry) };
  }),
  fc.nat(20).map((length) => (status) => ({
    ...status,
    identities: Object.fromEntries(Array.from({ length }, (_, index) => [unitAt(index).name, []])),
  })),
  fc.constant((status) => structuredClone(status)),
);

test("after any statuses, from either of two writers, git finds the files that one would write from scratch", async () => {
  const step = fc.record({
    target: fc.constantFrom(0, 0, 0, 1, 2, 3),
    edits: fc.array(EDITS, { minLength: 1, maxLength: 3 }),
    writer: fc.constantFrom(0, 0, 0, 1),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 14, maxLength: 14 }), async (steps) => {
    const origin = createOrigin();
    const writers = [openWriter(origin), openWriter(origin)];
    const statuses = TARGETS.map((target, index) => statusWith(target, [800, 10, 3, 0][index]));
    for (const { target, edits, writer } of steps) {
      statuses[target] = edits.reduce((status, edit) => edit(status), statuses[target]);
      await writers[writer].publish(...statuses);
      expect(filesOn(origin)).toEqual(await filesFromScratch(statuses));
    }
    for (const status of statuses) expect(statusText(origin, status.target)).toBe(printableJson(status, 2));
    git(origin, "fsck", "--strict", "--full");
  });
  await fc.assert(property, { seed: 1, numRuns: 1, endOnFailure: true });
});

/** Returns the sizes of the pushes of a large status, and then of a change to one of its units. */
async function pushSizes(options) {
  const origin = createOrigin();
  const writer = openWriter(origin, options);
  const first = statusWith("ams", 6000);
  const second = withUnit(first, unitAt(2000, { health: "failed" }));
  await writer.publish(first);
  await writer.publish(second);
  expect(statusText(origin, "ams")).toBe(printableJson(second, 2));
  return writer.requests.map(({ bytes }) => bytes);
}

test("a change to one unit is pushed without the others", async () => {
  const [whole, change] = await pushSizes();
  expect(change).toBeLessThan(whole / 2);
});

test("a server that takes no thin packs gets whole files", async () => {
  const [whole, change] = await pushSizes({
    rewrite: (answer) => answer.replace(" atomic ofs-delta", " no-thin ofs-delt"),
  });
  expect(change).toBeGreaterThan(whole * 0.9);
});

test("a writer fetches nothing, and stores nothing, while nobody else writes", async () => {
  const writer = openWriter(createOrigin());
  for (const size of [1, 2]) await writer.publish(statusWith("ams", size));
  expect(writer.requests.map(({ service }) => service)).toEqual(["receive-pack", "receive-pack"]);
  expect(readdirSync(join(writer.cache, "objects"), { recursive: true }).sort()).toEqual(["info", "pack"]);
});

test.each([
  ["deleted", ({ origin }) => git(origin, "update-ref", "-d", `refs/heads/${BRANCH}`)],
  ["set back", ({ origin }) => git(origin, "update-ref", `refs/heads/${BRANCH}`, `${BRANCH}~1`)],
  [
    "replaced by one commit",
    ({ origin }) => {
      const commit = git(origin, "commit-tree", "-m", "Squash", `${BRANCH}~1^{tree}`);
      git(origin, "update-ref", `refs/heads/${BRANCH}`, commit);
    },
  ],
  ["no longer in the cache", ({ cache }) => rmSync(cache, { recursive: true })],
])("a branch that is %s gets the next status", async (_, disturb) => {
  const origin = createOrigin();
  await openWriter(origin).publish(statusWith("ams", 20));
  const writer = openWriter(origin);
  for (const size of [21, 22]) await writer.publish(statusWith("ams", size));
  disturb({ origin, cache: writer.cache });
  const status = statusWith("ams", 23);
  await writer.publish(status);
  expect(filesOn(origin)).toEqual(await filesFromScratch([status]));
});

test("a commit that loses a race is made again on top of the winner's", async () => {
  const origin = createOrigin();
  const targets = ["ams", "lis", "oslo"];
  await Promise.all(targets.map((target) => openWriter(origin).publish(statusWith(target, 1))));
  expect(git(origin, "ls-tree", "--name-only", `${BRANCH}:targets`).split("\n")).toEqual(targets);
});

test("a refused commit is not taken for the branch's tip", async () => {
  const origin = createOrigin();
  const writer = openWriter(origin);
  await writer.publish(statusWith("ams", 10));
  const hook = join(origin, "hooks", "pre-receive");
  writeFileSync(hook, "#!/bin/sh\necho 'Not today.' >&2; exit 1\n");
  chmodSync(hook, 0o755);
  const status = statusWith("ams", 11);
  await expect(writer.publish(status)).rejects.toThrow("pre-receive hook declined. The server says: Not today.");
  rmSync(hook);
  await writer.publish(status);
  expect(statusText(origin, "ams")).toBe(printableJson(status, 2));
});

test("a push counts only if the server confirms it", async () => {
  const silent = {
    address: "silent",
    secrets: [],
    connect: () => connectionOver(async (_, input) => Buffer.from(input ? "0000" : "")),
  };
  const branch = openStatusBranch(openClone(silent, scratch(), { shallow: true }), BRANCH);
  await expect(publish(branch, { statuses: [statusWith("ams", 1)] }, signal)).rejects.toThrow(
    "did not confirm the push",
  );
});
