// Runs `helm template` on a private copy of a chart, and explains a failure without showing secrets.

import { join, posix } from "node:path";
import { runProgram, withFiles } from "../../lib/io/exec.ts";
import { MASK, SHORTEST_SECRET } from "../../lib/json-pointer.ts";
import { maskSecretsInText } from "../../lib/secret-names.ts";
import { shorten } from "../../lib/text.ts";
import { mayHoldSecrets } from "../../manifest/lines.ts";
import { type Finding, finding, type Location } from "../../model/finding.ts";
import { MAX_FILE_BYTES } from "../../model/snapshot.ts";
import { type Chart, filesForHelm, findByHelmName, templatesIn } from "./chart-tree.ts";
import type { ChartRequest } from "./request.ts";
import { CHART } from "./rules.ts";
import { type ChartValues, nodesOf } from "./values.ts";

export interface HelmTools {
  /** Returns the program, or undefined if it is not installed. */
  helm(): readonly string[] | undefined;
}

/** Everything that one chart is rendered from. */
export interface Release {
  request: ChartRequest;
  chart: Chart;
  values: ChartValues;
}

export interface Failure {
  findings: Finding[];
  /** Another attempt with the same inputs may succeed. */
  isProvisional: boolean;
}

const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 4 * MAX_FILE_BYTES;
const MAX_ARGUMENT_BYTES = 100_000;
const LONGEST_MESSAGE = 600;
/** Captures the name that helm gives a template, and the line and the column if it gives those too. */
const TEMPLATE_PLACE = /([\w.-]+(?:\/charts\/[\w.-]+)*\/templates\/[^\s:"()]+)(?::(\d+))?(?::(\d+))?/g;

/**
 * Returns the YAML that helm prints. Its home is the temporary folder, so it has no plugin, repository, kubeconfig or
 * other setting of the user's, and it gets no variable of ours. Without `--enable-dns`, a template resolves no name.
 */
export async function runHelm(release: Release, tools: HelmTools, timeZone = "UTC"): Promise<string | Failure> {
  const { request, chart, values } = release;
  const [program, ...firstArguments] = tools.helm() ?? [];
  if (!program)
    return failure(request, "helm is not installed, so the chart cannot be rendered", "Install helm.", true);

  const valuesFiles = values.texts.map((text, index) => [`values-${index}.yaml`, text] as const);
  const path = chart.archive ? "./chart.tgz" : "./chart";
  // After `--`, a release's name cannot pass for a flag.
  const args = [...flagsFor(request), ...valuesFiles.map(([name]) => `--values=${name}`), "--", request.release, path];
  if (args.join("").includes("\0") || Buffer.byteLength(args.join("")) > MAX_ARGUMENT_BYTES) {
    const message = "the chart's settings are too long for a command line, or hold a NUL character";
    return failure(request, message, "Move its parameters to a values file.", false);
  }

  return withFiles([...filesForHelm(chart, path), ...valuesFiles], async (home) => {
    const { code, stdout, stderr } = await runProgram(program, [...firstArguments, "template", ...args], {
      cwd: home,
      env: { ...homesIn(home), PATH: "", KUBECONFIG: join(home, "none"), HELM_NO_PLUGINS: "1", TZ: timeZone },
      timeout: TIMEOUT_MS,
      maxBuffer: MAX_OUTPUT_BYTES,
    });
    if (code === 0) return String(stdout);
    if (typeof code !== "number") {
      const message = `helm was stopped: it may take ${TIMEOUT_MS / 1000} s and print ${MAX_OUTPUT_BYTES / 2 ** 20} MiB`;
      return failure(request, message, "Run helm template to see what takes so long.", true);
    }
    if (stderr.includes("unknown flag: --skip-schema-validation")) {
      return failure(request, "this helm is too old to render a chart offline", "Install helm 3.16 or later.", true);
    }
    return { findings: [explain(stderr.replaceAll(`${home}/`, ""), release)], isProvisional: false };
  });
}

/** A shim gets the user's own HOME back, so helm's folders are named one by one. */
function homesIn(home: string): NodeJS.ProcessEnv {
  return { HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home, HELM_CACHE_HOME: home };
}

function flagsFor({ namespace, includeCrds, skipHooks, kubeVersion, apiVersions, parameters }: ChartRequest): string[] {
  // helm would download whatever a schema names in a `$ref`.
  const flags = ["--skip-schema-validation", `--namespace=${namespace || "default"}`];
  if (includeCrds) flags.push("--include-crds");
  if (skipHooks) flags.push("--no-hooks");
  if (kubeVersion) flags.push(`--kube-version=${kubeVersion}`);
  for (const version of apiVersions) flags.push(`--api-versions=${version}`);
  for (const { name, value, isString } of parameters) {
    flags.push(`${isString ? "--set-string" : "--set"}=${name}=${asOneValue(value)}`);
  }
  return flags;
}

/** To helm, a comma starts the next parameter, except in a list such as `{a,b}`. */
function asOneValue(value: string): string {
  const isList = value.startsWith("{") && value.endsWith("}");
  return isList ? value : value.replace(/(?<!\\),/g, "\\,");
}

function failure({ at }: ChartRequest, message: string, fix: string, isProvisional: boolean): Failure {
  return { findings: [finding(CHART.unrenderable, { at: at(), message, fix })], isProvisional };
}

function explain(stderr: string, release: Release): Finding {
  const { request, chart } = release;
  const error = stderr.slice(Math.max(0, stderr.search(/^Error:/m))).replace(/^Error: |Use --debug flag.*/g, "");
  const cause = shorten(withoutSecrets(error, release).replace(/\s+/g, " ").trim(), LONGEST_MESSAGE);
  const message = `the chart ${chart.name} cannot be rendered: ${cause}`;
  // helm names the outermost template first, and the mistake is in the innermost.
  const inTemplate = [...error.matchAll(TEMPLATE_PLACE)]
    .flatMap(([, name = "", line, column]) => placeInRepository(chart, name, line, column) ?? [])
    .findLast((place, index) => place.hasLine || index === 0);
  if (!inTemplate) return finding(CHART.unrenderable, { at: request.at(), message });
  return finding(CHART.unrenderable, { at: inTemplate.at, message, related: [request.at()] });
}

function placeInRepository(root: Chart, name: string, line: string | undefined, column: string | undefined) {
  const found = findByHelmName(root, name);
  if (found?.chart.folder === undefined || !found.chart.files.has(found.path)) return undefined;
  const file = posix.join(found.chart.folder, found.path);
  const at: Location = { file, line: Number(line ?? 1), column: Number(column ?? 0) + 1 };
  return { at, hasLine: line !== undefined };
}

/** Any value of such a chart may end in a Secret, whatever its name. */
export function mayMakeSecrets(chart: Chart): boolean {
  return templatesIn(chart).some(mayHoldSecrets);
}

/** A template can put any value into its error. A word that the chart has itself is no secret. */
function withoutSecrets(message: string, { chart, values }: Release): string {
  const candidates = mayMakeSecrets(chart) ? nodesOf([...values.given, ...values.defaults])() : [];
  const ownWords = [chart.name, ...templatesIn(chart)];
  const texts = candidates
    .flatMap(({ value }) => (typeof value === "object" ? [] : String(value)))
    .filter((text) => text.length >= SHORTEST_SECRET)
    .flatMap((text) => [text, JSON.stringify(text).slice(1, -1), Buffer.from(text).toString("base64")])
    .filter((text) => message.includes(text) && !ownWords.some((own) => own.includes(text)))
    .sort((a, b) => b.length - a.length);
  return maskSecretsInText(texts.reduce((masked, text) => masked.replaceAll(text, MASK), message));
}
