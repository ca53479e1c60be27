// Formats findings for CI systems: as GitHub annotations, GitLab's code quality report, SARIF or JUnit XML.

import { sha256 } from "../lib/digest.ts";
import { type Finding, isError, type Location, type RuleInfo } from "../model/finding.ts";
import { encodePath, escapeXml } from "./escapes.ts";
import { printable } from "./terminal.ts";

export interface CiReport {
  findings: readonly Finding[];
  rules: readonly RuleInfo[];
  /** This is put before each file name, because CI systems expect paths from the root of the repository. */
  prefix: string;
  version: string;
}

/** In a GitHub workflow command, these characters must be percent-encoded. */
const SPECIAL_IN_PROPERTY = /[%:,]/g;
const SPECIAL_IN_MESSAGE = /%/g;
const ENCODED_NEWLINE = "%0A";

/** In a SARIF message, brackets make links. They are escaped with a backslash, and so is the backslash itself. */
const SARIF_LINK_CHARACTERS = /[\\[\]]/g;
/** In a SARIF message, braces make placeholders. They are escaped by doubling. */
const SARIF_PLACEHOLDER_CHARACTERS = /[{}]/g;

/**
 * Returns one workflow command for each finding. GitHub shows only ten annotations of each level, so new findings come
 * first, and a warning that the base also has is lowered to a notice.
 */
export function githubAnnotations({ findings, prefix }: CiReport): string[] {
  const added = findings.filter(({ isNew }) => isNew !== false);
  const alsoInBase = findings.filter(({ isNew }) => isNew === false);
  return [...added, ...alsoInBase].map((found) => githubAnnotation(found, prefix));
}

function githubAnnotation(found: Finding, prefix: string): string {
  const level = found.isNew === false && !isError(found) ? "notice" : found.severity;
  const file = percentEncode(prefix + found.file, SPECIAL_IN_PROPERTY);
  const title = percentEncode(found.rule, SPECIAL_IN_PROPERTY);
  const properties = `file=${file},line=${found.line},col=${found.column},title=${title}`;
  const lines = [found.message, `Fix: ${found.fix}`].map((line) => percentEncode(line, SPECIAL_IN_MESSAGE));
  return `::${level} ${properties}::${lines.join(ENCODED_NEWLINE)}`;
}

function percentEncode(text: string, special: RegExp): string {
  return printable(text).replace(special, encodeURIComponent);
}

/**
 * Returns GitLab's code quality report. GitLab tells new findings from old ones by their fingerprints, and shows equal
 * fingerprints once. So one has no line in it, which an edit above would move, but counts the equal findings before it.
 */
export function codeQuality({ findings, prefix }: CiReport) {
  const seen = new Map<string, number>();
  return findings.map((found) => {
    const path = prefix + found.file;
    const identity = JSON.stringify([found.rule, path, found.message]);
    const earlier = seen.get(identity) ?? 0;
    seen.set(identity, earlier + 1);
    return {
      description: printable(`${found.message}. ${found.fix}`),
      check_name: found.rule,
      fingerprint: sha256(identity + earlier),
      severity: isError(found) ? "major" : "minor",
      location: { path, lines: { begin: found.line } },
    };
  });
}

/** Returns a SARIF 2.1.0 log. It describes only the rules that have findings. */
export function sarif({ findings, rules, prefix, version }: CiReport) {
  const usedRules = rules.filter(({ id }) => findings.some(({ rule }) => rule === id));
  const run = {
    tool: { driver: { name: "fleetwright", version, rules: usedRules.map(sarifRule) } },
    columnKind: "utf16CodeUnits",
    results: findings.map((found) => sarifResult(found, usedRules, prefix)),
  };
  return { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
}

function sarifRule({ id, reason, fix, severity }: RuleInfo) {
  return { id, shortDescription: { text: reason }, help: { text: fix }, defaultConfiguration: { level: severity } };
}

function sarifResult(found: Finding, rules: readonly RuleInfo[], prefix: string) {
  const result = {
    ruleId: found.rule,
    ruleIndex: rules.findIndex(({ id }) => id === found.rule),
    level: found.severity,
    message: { text: escapeSarifMessage(`${found.message}. ${found.fix}`) },
    locations: [sarifLocation(found, prefix)],
    relatedLocations: found.related.map((location, index) => ({ id: index, ...sarifLocation(location, prefix) })),
  };
  if (found.isNew === undefined) return result;
  return { ...result, baselineState: found.isNew ? "new" : "unchanged" };
}

function sarifLocation({ file, line, column }: Location, prefix: string) {
  return {
    physicalLocation: {
      artifactLocation: { uri: encodePath(prefix + file), uriBaseId: "%SRCROOT%" },
      region: { startLine: line, startColumn: column },
    },
  };
}

function escapeSarifMessage(text: string): string {
  return printable(text)
    .replace(SARIF_LINK_CHARACTERS, (character) => `\\${character}`)
    .replace(SARIF_PLACEHOLDER_CHARACTERS, (brace) => brace + brace);
}

/**
 * Returns the lines of a JUnit report, with one test case for each finding. A warning fails its case only if `strict`.
 * Without any finding, the report has one case that passes.
 */
export function junit({ findings, prefix }: CiReport, strict: boolean): string[] {
  const fails = (found: Finding) => strict || isError(found);
  const cases = findings.map((found) => junitCase(found, prefix, fails(found)));
  if (cases.length === 0) cases.push('    <testcase classname="fleetwright" name="validate"/>');
  const totals = `tests="${cases.length}" failures="${findings.filter(fails).length}" errors="0"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite name="fleetwright" ${totals}>`,
    ...cases,
    "  </testsuite>",
    "</testsuites>",
  ];
}

function junitCase(found: Finding, prefix: string, fails: boolean): string {
  const file = escapeXml(prefix + found.file);
  const rule = escapeXml(found.rule);
  const body = escapeXml(`${found.severity}: ${found.message}. ${found.fix}`);
  const outcome = fails
    ? `<failure type="${rule}" message="${escapeXml(found.message)}">${body}</failure>`
    : `<system-out>${body}</system-out>`;
  const name = `${rule} at ${found.line}:${found.column}`;
  return `    <testcase classname="${file}" name="${name}" file="${file}" line="${found.line}">${outcome}</testcase>`;
}
