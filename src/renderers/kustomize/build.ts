// Builds one kustomization, and turns the output into documents that point back at the files that people edit.

import { posix } from "node:path";
import { canonicalJson, type Json, listAt, objectAt, parseJson, stringAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import type { Interpret } from "../../manifest/documents.ts";
import { mayBeEncrypted } from "../../manifest/encrypted.ts";
import { mayHoldSecrets } from "../../manifest/lines.ts";
import type { Decrypt } from "../../manifest/sops.ts";
import { readYamlFile, type YamlFile } from "../../manifest/yaml-file.ts";
import { asTextFile, type FileContents, failedContents, type TextFile } from "../../model/document.ts";
import type { Plaintexts } from "../../model/encryption.ts";
import { isError, startOf } from "../../model/finding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isUnusedHook, markGenerated, pairRenderings } from "../helm/generated.ts";
import type { HelmTools } from "../helm/run-helm.ts";
import { type BuildInputs, gatherInputs } from "./gather-inputs.ts";
import type { Kustomization, PlacedFile, ReadYaml } from "./inputs.ts";
import { ORIGIN_ANNOTATION, traceToSources } from "./origins.ts";
import { FROM_CHART_ANNOTATION, placeCharts } from "./place-charts.ts";
import { runKustomize } from "./run-kustomize.ts";

/** Each is looked for only when it is needed. */
export interface BuildPrograms extends HelmTools {
  /** Returns the program and its first argument, or undefined if neither kustomize nor kubectl is installed. */
  kustomize(): readonly string[] | undefined;
}

export interface BuildTools extends BuildPrograms {
  interpret: Interpret;
  decrypt: Decrypt | undefined;
}

interface Built extends YamlFile {
  output: string;
}

/** This entry of `buildMetadata` makes kustomize annotate each object with the file that it came from. */
const ORIGIN_OPTION = "originAnnotations";
/** Captures the file from an origin annotation: `path` for a resource, or `configuredIn` for a generated object. */
const ORIGIN_FILE = /^(?:path|configuredIn): (.*)/m;

/** Builds the first kustomization of `chain`. The others are all the kustomizations that it builds on. */
export async function build(
  chain: readonly [Kustomization, ...Kustomization[]],
  snapshot: Snapshot,
  readYaml: ReadYaml,
  tools: BuildTools,
): Promise<FileContents> {
  const contents = await buildChain(chain, await gatherInputs(chain, snapshot, readYaml), readYaml, tools);
  const remotes = chain.flatMap((kustomization) => kustomization.remotes);
  return remotes.length > 0 ? { ...contents, remotes } : contents;
}

async function buildChain(
  chain: readonly [Kustomization, ...Kustomization[]],
  inputs: BuildInputs,
  readYaml: ReadYaml,
  tools: BuildTools,
): Promise<FileContents> {
  const [root] = chain;
  if (inputs.findings.some(isError)) return failedContents(inputs.findings);
  const charts = await placeCharts(chain, inputs.files, tools);
  const { files, isProvisional } = charts;
  if (charts.findings.some(isError)) return { documents: [], findings: charts.findings, partial: true, isProvisional };

  const kustomizationFiles = await Promise.all(chain.map(({ file }) => readYaml(file)));
  const kustomizations = kustomizationFiles.flatMap(({ documents }) => documents);
  const hasSecrets = [...files.values()].some((content) => mayLeadToSecrets(String(content)));
  // We always need the origin annotations. They stay on the objects only if the user has asked for them too.
  const userWantsOrigins = listAt(kustomizations[0]?.value, "buildMetadata").includes(ORIGIN_OPTION);
  if (!userWantsOrigins) files.set(root.file, withOriginOption(String(files.get(root.file))));
  const ourAnnotations = userWantsOrigins ? [FROM_CHART_ANNOTATION] : [FROM_CHART_ANNOTATION, ORIGIN_ANNOTATION];
  const sources = { file: root.file, documents: [...inputs.documents, ...charts.documents], kustomizations };
  const withCharts = new Set(chain.filter(({ hasCharts }) => hasCharts).map(({ file }) => file));

  async function run(given: typeof files): Promise<Built | FileContents> {
    const output = await runKustomize(root, given, tools.kustomize(), hasSecrets);
    if (typeof output !== "string") return output;
    const built = readYamlFile(asTextFile(root.file, output));
    const documents = built.documents.flatMap(({ value, sensitive }) => {
      const origin = originFileOf(value, root.folder, charts.placed);
      // A chart's tests are dropped only now, because a patch may name one.
      if (withCharts.has(origin ?? "") && isUnusedHook(value)) return [];
      return traceToSources(withoutAnnotations(value, ourAnnotations), origin, sources, sensitive);
    });
    // The user never sees the output's lines, so a finding about them is reported at the kustomization.
    const findings = built.findings.map((found) => ({ ...found, ...startOf(root.file) }));
    return { output, documents, findings };
  }

  const built = await run(files);
  if (!("output" in built)) return built;
  // Patches and replacements move and copy a chart's random values, so it takes a second build to find them.
  const again = charts.secondRendering.size > 0 ? await run(new Map([...files, ...charts.secondRendering])) : built;
  if (!("output" in again)) return again;
  const marked = again === built ? { documents: built.documents, findings: [] } : withMarks(root, built, again);
  if (marked.findings.some(isError)) return failedContents(marked.findings);

  const yaml = { documents: marked.documents, findings: [...inputs.findings, ...built.findings] };
  const encrypted = mayBeEncrypted(built.output)
    ? { plaintexts: await decryptAll(inputs.encrypted, tools.decrypt) }
    : undefined;
  const contents = tools.interpret(yaml, encrypted);
  // These warnings hide no object, so they must not make the contents partial.
  return { ...contents, findings: [...contents.findings, ...charts.findings, ...marked.findings] };
}

function withMarks({ file }: Kustomization, first: Built, second: Built): YamlFile {
  const named = ({ documents }: Built) => documents.map((document) => ({ ...document, template: file }));
  const paired = pairRenderings(named(first), named(second), { release: "", at: () => startOf(file) });
  return "rule" in paired ? { documents: [], findings: [paired] } : markGenerated(paired);
}

function mayLeadToSecrets(input: string): boolean {
  return /secretGenerator/i.test(input) || mayHoldSecrets(input);
}

/** Takes a kustomization as JSON text, and returns it with origin annotations switched on. */
function withOriginOption(text: string): string {
  const kustomization = objectAt(parseJson(text));
  const buildMetadata = [...listAt(kustomization, "buildMetadata"), ORIGIN_OPTION];
  return canonicalJson({ ...kustomization, buildMetadata });
}

/** Returns the file of the repository that a built object came from, if kustomize names one of our inputs. */
function originFileOf(object: Json, folder: string, placed: ReadonlyMap<string, PlacedFile>): string | undefined {
  const annotation = stringAt(object, "metadata", "annotations", ORIGIN_ANNOTATION) ?? "";
  const relativePath = ORIGIN_FILE.exec(annotation)?.[1] ?? "";
  const path = posix.join(folder, relativePath);
  const input = placed.get(path);
  if (typeof input === "object") return input.source;
  if (!input) return input;
  // Text that we have rewritten is known by the path at which we placed it.
  return path;
}

function withoutAnnotations(object: Json, keys: readonly string[]): Json {
  const others = Object.entries(objectAt(object, "metadata", "annotations")).filter(([key]) => !keys.includes(key));
  const annotations = others.length > 0 ? Object.fromEntries(others) : undefined;
  return withField(object, ["metadata", "annotations"], annotations);
}

/** kustomize sees only ciphertext. We decrypt each input as it was written, so that sops can verify its checksum. */
async function decryptAll(files: readonly TextFile[], decrypt: Decrypt | undefined): Promise<Plaintexts | undefined> {
  if (!decrypt) return undefined;
  const all = new Map<string, Json>();
  for (const file of files) {
    const plaintexts = await decrypt(file);
    if ("failure" in plaintexts) return { failure: `in ${file.path}, ${plaintexts.failure}` };
    for (const [ciphertext, value] of plaintexts) all.set(ciphertext, value);
  }
  return all;
}
