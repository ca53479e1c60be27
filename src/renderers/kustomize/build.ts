// Builds one kustomization, and turns the output into documents that point back at the files that people edit.

import { posix } from "node:path";
import type { Json } from "../../lib/json.ts";
import { canonicalJson, listAt, objectAt, parseJson, stringAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import type { Interpret } from "../../manifest/documents.ts";
import { mayBeEncrypted } from "../../manifest/encrypted.ts";
import { mayHoldSecrets } from "../../manifest/lines.ts";
import type { Decrypt } from "../../manifest/sops.ts";
import { readYamlFile } from "../../manifest/yaml-file.ts";
import type { FileContents, TextFile } from "../../model/document.ts";
import type { Plaintexts } from "../../model/encryption.ts";
import { isError, startOf } from "../../model/finding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { gatherInputs } from "./gather-inputs.ts";
import type { Kustomization, PlacedFile, ReadYaml } from "./inputs.ts";
import { ORIGIN_ANNOTATION, traceToSources } from "./origins.ts";
import { runKustomize } from "./run-kustomize.ts";

export interface BuildTools {
  /** Returns the program and its first argument, or undefined if neither kustomize nor kubectl is installed. */
  command(): readonly string[] | undefined;
  /** The same for helm. It is called only if a kustomization has charts. */
  helm(): readonly string[] | undefined;
  interpret: Interpret;
  decrypt: Decrypt | undefined;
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
  const [root] = chain;
  const inputs = await gatherInputs(chain, snapshot, readYaml);
  const { files } = inputs;
  if (inputs.findings.some(isError)) return { documents: [], findings: inputs.findings, partial: true };

  const kustomizationFiles = await Promise.all(chain.map(({ file }) => readYaml(file)));
  const kustomizations = kustomizationFiles.flatMap(({ documents }) => documents);
  const hasSecrets = [...files.values()].some((content) => mayLeadToSecrets(String(content)));
  // We always need the origin annotations. They stay on the objects only if the user has asked for them too.
  const userWantsOrigins = listAt(kustomizations[0]?.value, "buildMetadata").includes(ORIGIN_OPTION);
  if (!userWantsOrigins) files.set(root.file, withOriginOption(String(files.get(root.file))));

  const output = await runKustomize(root, files, tools.command(), hasSecrets);
  if (typeof output !== "string") return output;

  const built = readYamlFile({ path: root.file, text: output, hasByteOrderMark: false, undecodable: undefined });
  const placed = new Map(chain.flatMap((kustomization) => [...kustomization.placed]));
  const sources = { file: root.file, documents: inputs.documents, kustomizations };
  const documents = built.documents.map(({ value, sensitive }) => {
    const origin = originFileOf(value, root.folder, placed);
    const object = userWantsOrigins ? value : withoutOrigin(value);
    return traceToSources(object, origin, sources, sensitive);
  });
  // The user never sees the output's lines, so a finding about them is reported at the kustomization.
  const outputFindings = built.findings.map((found) => ({ ...found, ...startOf(root.file) }));
  const yaml = { documents, findings: [...inputs.findings, ...outputFindings] };

  if (!mayBeEncrypted(output)) return tools.interpret(yaml, undefined);
  const plaintexts = await decryptAll(inputs.encrypted, tools.decrypt);
  return tools.interpret(yaml, { plaintexts });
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

function withoutOrigin(object: Json): Json {
  const { [ORIGIN_ANNOTATION]: _origin, ...others } = objectAt(object, "metadata", "annotations");
  const annotations = Object.keys(others).length > 0 ? others : undefined;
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
