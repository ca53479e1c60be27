// Finds the files that belong to kuttl and Chainsaw tests. They hold parts of objects to compare with, and test data.

import { posix } from "node:path";
import { groupBy } from "../lib/collections.ts";
import { isObject, type Json, listAt } from "../lib/json.ts";
import { groupOf } from "../lib/kube/object.ts";
import { count } from "../lib/text.ts";
import type { Document } from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import { SHAPE } from "./rules.ts";

const KUTTL = "kuttl.dev";
const CHAINSAW = "chainsaw.kyverno.io";
/** kuttl takes the files whose names start with the number of a step. */
const STEP_FILE = /^\d+-/;
/** Matches the file of a step that says what must exist, or must not. */
const EXPECTATION_FILE = /^\d+-(?:assert|errors)\b/;

export function isTestGroup(group: string): boolean {
  return group === KUTTL || group === CHAINSAW;
}

/** A document that an entry point has reached is applied by its tool, and so is never test data. */
export function findTestData(documents: readonly Document[]): ReadonlySet<Document> {
  const definitions = documents.filter(({ value }) => isTestGroup(groupOf(value.apiVersion)));
  if (definitions.length === 0) return new Set();
  const isDefinition = new Set(definitions);
  const candidates = documents.filter((document) => !document.origin && !isDefinition.has(document));
  const paths = [...new Set(candidates.map(({ file }) => file))];
  const files = new Set([...kuttlFiles(definitions, paths), ...chainsawFiles(definitions, paths)]);
  return new Set(candidates.filter(({ file }) => files.has(file)));
}

/** Gives one warning for all of it. */
export function testDataFindings(testData: ReadonlySet<Document>): Finding[] {
  const [first] = testData;
  if (!first) return [];
  const files = new Set([...testData].map(({ file }) => file));
  const message = `the objects in ${count(files.size, "file")} of kuttl or Chainsaw tests are neither checked nor applied`;
  return [finding(SHAPE.testData, { at: first.locate(["kind"]), message })];
}

/** A test is a folder of numbered steps. One of them has a kuttl document, or a TestSuite lists the folder's parent. */
function kuttlFiles(definitions: readonly Document[], paths: readonly string[]): string[] {
  const own = definitions.filter(({ value }) => groupOf(value.apiVersion) === KUTTL);
  const withDefinition = new Set(own.filter(({ file }) => isNamed(STEP_FILE, file)).map(folderOf));
  const suiteFolders = new Set(
    own.flatMap((suite) => listAt(suite.value, "testDirs").map((folder) => besides(suite, String(folder)))),
  );
  const steps = paths.filter((path) => isNamed(STEP_FILE, path));
  return [...groupBy(steps, posix.dirname)].flatMap(([folder, files]) => {
    const isInSuite = suiteFolders.has(posix.dirname(folder)) && files.some((file) => isNamed(EXPECTATION_FILE, file));
    return withDefinition.has(folder) || isInSuite ? files : [];
  });
}

/** A test names its files. Those outside its own folder are the manifests that it tests, and are no test data. */
function chainsawFiles(definitions: readonly Document[], paths: readonly string[]): string[] {
  const known = new Set(paths);
  // At the root of the repository, a test's folder would hold every manifest.
  const tests = definitions.filter((test) => groupOf(test.value.apiVersion) === CHAINSAW && folderOf(test) !== ".");
  return tests.flatMap((test) => {
    const named = filesNamedIn(test.value).map((name) => besides(test, name));
    return named.filter((path) => known.has(path) && path.startsWith(`${folderOf(test)}/`));
  });
}

/** The values of all fields called `file`, which every operation of a step has. */
function filesNamedIn(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(filesNamedIn);
  if (!isObject(value)) return [];
  return typeof value.file === "string" ? [value.file] : Object.values(value).flatMap(filesNamedIn);
}

function isNamed(pattern: RegExp, path: string): boolean {
  return pattern.test(posix.basename(path));
}

function folderOf({ file }: Document): string {
  return posix.dirname(file);
}

/** Resolves a path that is written in a document. The result has no slash at its end. */
function besides(document: Document, path: string): string {
  return posix.join(folderOf(document), path, "name", "..");
}
