// `fleetwright validate`: checks a working tree against its schemas and the fleet's rules.

import type { Saved } from "../../desired/load.ts";
import { messageOf, OperationalError } from "../../lib/errors.ts";
import { isError } from "../../model/finding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { codeQuality, githubAnnotations, junit, sarif } from "../../report/findings-ci.ts";
import { findingsJson } from "../../report/findings-json.ts";
import { findingLines, followHint, summaryLine } from "../../report/findings-text.ts";
import { printableJson } from "../../report/printable-json.ts";
import { findingsMarkdown } from "../../report/pull-request.ts";
import { prefixOf } from "../../source/checkout.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { type Context, EXIT, type ExitCode, toJson, untilStopped } from "../context.ts";
import type { FormatFlag, StatusFlag } from "../flags.ts";
import { cachedVerdict, type Verdict } from "./validate-cache.ts";

export interface ValidateFlags extends StatusFlag {
  format: FormatFlag["format"] | "github" | "sarif" | "junit" | "gitlab" | "markdown";
  base?: string;
  strict?: boolean;
  watch?: boolean;
  cache: boolean;
}

export async function validate(folder: string, flags: ValidateFlags, context: Context): Promise<ExitCode> {
  const checkSnapshot = await checkerFor(folder, flags, context);

  async function check(): Promise<ExitCode> {
    const verdict = await checkSnapshot(await readWorkingTree(folder));
    if (flags.watch && flags.format === "text") console.clear();
    await report(verdict, folder, flags, context);
    return verdict.findings.some((found) => flags.strict || isError(found)) ? EXIT.problems : EXIT.fine;
  }

  return flags.watch ? watch(folder, check, context) : check();
}

async function checkerFor(
  folder: string,
  { cache, watch, base, status, follow }: ValidateFlags,
  context: Context,
): Promise<(snapshot: Snapshot) => Promise<Verdict>> {
  if (status !== undefined && base === undefined) {
    throw new OperationalError("--status judges a change, so it needs --base too, such as --base origin/main.");
  }

  // The loader is imported late, because a verdict from the cache does not need it.
  async function createLoader(reuse: boolean, saved?: Saved) {
    const { loaderFor } = await import("../wiring/loader.ts");
    return loaderFor(context, { reuse, follow, saved });
  }

  if (cache && !watch && base === undefined) {
    const loaderWith = (saved?: Saved) => createLoader(false, saved);
    return (snapshot) => cachedVerdict({ folder, follow }, snapshot, context, loaderWith);
  }
  const loader = await createLoader(cache);
  if (base === undefined) return (snapshot) => loader.load(snapshot);
  const { loadPast } = await import("../wiring/past.ts");
  const past = await loadPast(loader, folder, { base, status });
  return (snapshot) => loader.load(snapshot, past);
}

async function report(
  { findings, counts, unfollowed }: Verdict,
  folder: string,
  flags: ValidateFlags,
  { env, paint, version, print, printCiCommands }: Context,
): Promise<void> {
  async function forCi() {
    const { allRules } = await import("../wiring/rules.ts");
    return { findings, version, rules: allRules(), prefix: await prefixOf(folder) };
  }
  /** A forge shows these on the request's own commit, even if the job has checked out a merge. */
  async function onRequestLines() {
    const { ciJobIn } = await import("../wiring/ci-job.ts");
    const { requestLines } = await import("../../source/request-lines.ts");
    const { prefix, ...rest } = await forCi();
    const paths = findings.map(({ file }) => prefix + file);
    const request = await requestLines(folder, ciJobIn(env).head, paths);
    const placed = findings.map((found) => {
      const place = { path: prefix + found.file, line: found.line };
      const { path, line, isInRequest } = request?.locate(place) ?? { ...place, isInRequest: true };
      const note = isInRequest ? "" : " (near here, in lines that the base branch adds)";
      return { ...found, file: path, line, message: found.message + note };
    });
    return { ...rest, findings: placed, prefix: "" };
  }
  switch (flags.format) {
    case "text":
      return print([...findingLines(findings, paint), ...followHint(unfollowed), summaryLine(findings, counts, paint)]);
    case "json":
      return print([printableJson(findingsJson(findings, counts), flags.watch ? 0 : 2)]);
    case "github":
      printCiCommands(githubAnnotations(await onRequestLines()));
      return print([summaryLine(findings, counts, paint)]);
    case "sarif":
      return print(toJson(sarif(await forCi())));
    case "junit":
      return print(junit(await onRequestLines(), flags.strict ?? false));
    case "gitlab":
      return print(toJson(codeQuality(await onRequestLines())));
    case "markdown":
      return print([findingsMarkdown(findings, counts)]);
  }
}

async function watch(folder: string, check: () => Promise<ExitCode>, context: Context): Promise<ExitCode> {
  const { watchWorkingTree } = await import("../../source/watch.ts");
  const onError = (error: unknown) => context.complain(messageOf(error));
  // Checks run one after another, so that their output does not mix.
  let checks: Promise<unknown> = Promise.resolve();
  const onChange = () => {
    checks = checks.then(check).catch(onError);
  };
  const stop = await watchWorkingTree(folder, { onChange, onError });
  checks = check();
  await checks.then(() => untilStopped(context)).finally(stop);
  return EXIT.fine;
}
