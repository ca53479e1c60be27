import { join, posix } from "node:path";
import { runProgram, withFiles } from "../../lib/io/exec.ts";
import type { Json } from "../../lib/json.ts";
import { canonicalJson, listAt, objectAt, parseJson, stringAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import { shellWord, shorten } from "../../lib/text.ts";
import type { Interpret } from "../../manifest/documents.ts";
import { mayBeEncrypted } from "../../manifest/encrypted.ts";
import { mayHoldSecrets } from "../../manifest/lines.ts";
import { READING } from "../../manifest/rules.ts";
import type { Decrypt } from "../../manifest/sops.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import { readYamlFile } from "../../manifest/yaml-file.ts";
import type { FileContents, TextFile } from "../../model/document.ts";
import type { Plaintexts } from "../../model/encryption.ts";
import { finding, isError, startOf } from "../../model/finding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { MAX_FILE_BYTES } from "../../model/snapshot.ts";
import type { Kustomization, ReadYaml } from "./inputs.ts";
import { ORIGIN, traced } from "./origins.ts";

export interface BuildTools {
  /** The program and its first argument; undefined if none is installed. */
  command(): readonly string[] | undefined;
  interpret: Interpret;
  decrypt: Decrypt | undefined;
}

const TIMEOUT_MS = 60_000;
/** Of a failure's text, the parts that cannot quote a value. */
const HARMLESS =
  /no matches for Id [\w./[\]-]+|already registered id: [\w./[\]-]+|no resource matches strategic merge patch "[\w./[\]-]+"|kustomization\.yaml is empty|cycle detected/;

/** `chain` is a kustomization, followed by all that it builds on. */
export async function build(
  chain: readonly [Kustomization, ...Kustomization[]],
  snapshot: Snapshot,
  readYaml: ReadYaml,
  tools: BuildTools,
): Promise<FileContents> {
  const [root] = chain;
  const { files, documents, findings, encrypted } = await gather(chain, snapshot, readYaml);
  if (findings.some(isError)) return { documents: [], findings, partial: true };
  const kustomizations = (await Promise.all(chain.map(({ file }) => readYaml(file)))).flatMap((each) => each.documents);
  const hasSecrets = [...files.values()].some(
    (bytes) => /secretGenerator/i.test(String(bytes)) || mayHoldSecrets(String(bytes)),
  );
  const wantsOrigins = listAt(kustomizations[0]?.value, "buildMetadata").includes("originAnnotations");
  const own = objectAt(parseJson(String(files.get(root.file))));
  if (!wantsOrigins)
    files.set(
      root.file,
      canonicalJson({ ...own, buildMetadata: [...listAt(own, "buildMetadata"), "originAnnotations"] }),
    );

  const output = await runKustomize(root, files, tools.command(), hasSecrets);
  if (typeof output !== "string") return output;
  const yaml = readYamlFile({ path: root.file, text: output, hasByteOrderMark: false, undecodable: undefined });
  const placed = new Map(chain.flatMap((each) => [...each.placed]));
  const built = yaml.documents.map(({ value, sensitive }) => {
    const path = posix.join(
      root.folder,
      /^(?:path|configuredIn): (.*)/m.exec(stringAt(value, "metadata", "annotations", ORIGIN) ?? "")?.[1] ?? "",
    );
    const origin = placed.get(path);
    return traced(
      wantsOrigins ? value : withoutOrigin(value),
      typeof origin === "object" ? origin.source : origin && path,
      { file: root.file, documents, kustomizations },
      sensitive,
    );
  });
  const result = {
    documents: built,
    findings: [...findings, ...yaml.findings.map((found) => ({ ...found, ...startOf(root.file) }))],
  };
  return tools.interpret(
    result,
    mayBeEncrypted(output) ? { plaintexts: await plaintextsOf(encrypted, tools.decrypt) } : undefined,
  );
}

/** Reads the inputs first, so that a fault in one is reported at its own line. */
async function gather(chain: readonly Kustomization[], snapshot: Snapshot, readYaml: ReadYaml) {
  const files = new Map<string, Uint8Array | string>();
  const [documents, encrypted, findings] = [
    [] as YamlDocument[],
    [] as TextFile[],
    chain.flatMap((each) => each.findings),
  ];
  for (const [path, input] of chain.flatMap(({ placed }) => [...placed])) {
    if (typeof input === "string") files.set(path, input);
    if (typeof input === "string" || files.has(path)) continue;
    const entry = snapshot.get(input.source);
    const [yaml, bytes = ""] = [await readYaml(input.source), entry?.type === "file" ? await entry.read() : undefined];
    const isYaml = input.role !== "data";
    files.set(path, Buffer.from(bytes));
    findings.push(
      ...yaml.findings.filter(
        ({ rule }) => isYaml || rule === READING.unreadable.id || (rule === READING.limit.id && yaml.text === ""),
      ),
    );
    if (isYaml) documents.push(...yaml.documents);
    if (!mayBeEncrypted(yaml.text)) continue;
    const problem = {
      at: startOf(input.source),
      message: "a generator would turn this encrypted file into an object full of ciphertext",
      fix: "Write a Secret, encrypt that, and list it under resources.",
    };
    if (isYaml)
      encrypted.push({ path: input.source, text: yaml.text, hasByteOrderMark: false, undecodable: undefined });
    else findings.push(finding(READING.encrypted, problem));
  }
  return { files, documents, findings, encrypted };
}

/** In a folder that holds only its inputs, and with no PATH on which it could find git or a plugin. */
async function runKustomize(
  { file, folder }: Kustomization,
  files: Map<string, Uint8Array | string>,
  command: readonly string[] | undefined,
  hasSecrets: boolean,
): Promise<string | FileContents> {
  const failed = (message: string, fix: string, isProvisional = false) => ({
    documents: [],
    findings: [finding(READING.kustomization, { at: startOf(file), message, fix })],
    partial: true,
    isProvisional,
  });
  const [program, ...args] = command ?? [];
  if (!program)
    return failed(
      "neither kustomize nor kubectl is installed, so this cannot be built",
      "Install one of them, or list the folder under spec.exclude.",
      true,
    );
  return withFiles(
    [...files].map(([path, content]) => [`repo/${path}`, content]),
    async (home) => {
      const call = {
        cwd: join(home, "repo", folder),
        env: { HOME: home, PATH: "" },
        timeout: TIMEOUT_MS,
        maxBuffer: 4 * MAX_FILE_BYTES,
      };
      const { code, stdout, stderr } = await runProgram(program, [...args, "."], call);
      if (code === 0) return String(stdout);
      const fix = `Run kustomize build ${shellWord(folder)} to see all of it.`;
      if (typeof code !== "number")
        return failed(
          `the build was stopped: it may take ${TIMEOUT_MS / 1000} s and print ${MAX_FILE_BYTES >> 18} MiB`,
          fix,
          true,
        );
      const said = stderr
        .slice(Math.max(0, stderr.search(/^error:/im)))
        .replace(/^error: /i, "")
        .replaceAll(`${home}/repo/`, "")
        .replace(/\s+/g, " ")
        .trim();
      const cause =
        HARMLESS.exec(said)?.[0] ??
        (hasSecrets ? "its message is not shown, as it may quote a secret" : shorten(said, 600));
      return failed(`the build failed: ${cause}`, fix);
    },
  );
}

function withoutOrigin(value: Json): Json {
  const { [ORIGIN]: _, ...others } = objectAt(value, "metadata", "annotations");
  return withField(value, ["metadata", "annotations"], Object.keys(others).length > 0 ? others : undefined);
}

/** kustomize sees only ciphertext. Each file is decrypted as it was written, so that its checksum is checked. */
async function plaintextsOf(files: readonly TextFile[], decrypt: Decrypt | undefined): Promise<Plaintexts | undefined> {
  if (!decrypt) return undefined;
  const all = new Map<string, Json>();
  for (const file of files) {
    const own = await decrypt(file);
    if ("failure" in own) return { failure: `in ${file.path}, ${own.failure}` };
    for (const [ciphertext, value] of own) all.set(ciphertext, value);
  }
  return all;
}
