// Reads the files that a build needs before kustomize runs, so that a mistake in one is reported at its own line.

import { mayBeEncrypted } from "../../manifest/encrypted.ts";
import { READING } from "../../manifest/rules.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import type { TextFile } from "../../model/document.ts";
import { asTextFile } from "../../model/document.ts";
import { type Finding, finding, startOf } from "../../model/finding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Kustomization, ReadYaml, YamlInput } from "./inputs.ts";

export interface BuildInputs {
  /** The content of each file that kustomize gets, by path. */
  files: Map<string, Uint8Array | string>;
  /** The documents of the YAML files among them. */
  documents: YamlDocument[];
  /** The YAML files that may hold ciphertext. */
  encrypted: TextFile[];
  findings: Finding[];
}

export async function gatherInputs(
  chain: readonly Kustomization[],
  snapshot: Snapshot,
  readYaml: ReadYaml,
): Promise<BuildInputs> {
  const inputs: BuildInputs = {
    files: new Map(),
    documents: [],
    encrypted: [],
    findings: chain.flatMap(({ findings }) => findings),
  };
  const placedFiles = chain.flatMap(({ placed }) => [...placed]);
  for (const [path, placed] of placedFiles) {
    if (typeof placed === "string") {
      inputs.files.set(path, placed);
      continue;
    }
    if (inputs.files.has(path)) continue;
    const yaml = await readYaml(placed.source);
    const entry = snapshot.get(placed.source);
    const bytes = entry?.type === "file" ? await entry.read() : undefined;
    inputs.files.set(path, Buffer.from(bytes ?? ""));
    if (placed.role === "data") checkDataFile(inputs, placed.source, yaml);
    else addYamlFile(inputs, placed.source, yaml);
  }
  return inputs;
}

function addYamlFile(inputs: BuildInputs, path: string, { text, documents, findings }: YamlInput): void {
  inputs.findings.push(...findings);
  inputs.documents.push(...documents);
  if (mayBeEncrypted(text)) inputs.encrypted.push(asTextFile(path, text));
}

/** A generator takes a data file as it is. The file need not be YAML, so only a failure to read it counts. */
function checkDataFile(inputs: BuildInputs, path: string, { text, findings }: YamlInput): void {
  for (const found of findings) {
    const isTooLarge = found.rule === READING.limit.id && text === "";
    if (found.rule === READING.unreadable.id || isTooLarge) inputs.findings.push(found);
  }
  if (mayBeEncrypted(text)) {
    const message = "a generator would turn this encrypted file into an object full of ciphertext";
    const fix = "Write a Secret, encrypt that, and list it under resources.";
    inputs.findings.push(finding(READING.encrypted, { at: startOf(path), message, fix }));
  }
}
