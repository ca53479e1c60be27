// Findings as CI systems read them. Those want paths from the repository's root, which `prefix` leads to.

import type { Finding, Location, RuleInfo } from "../model/finding.ts";
import { isError } from "../model/finding.ts";
import { encodePath, xml } from "./escapes.ts";
import { printable } from "./terminal.ts";

export interface CiReport {
  findings: readonly Finding[];
  rules: readonly RuleInfo[];
  prefix: string;
  version: string;
}

/** GitHub shows ten of each level, so new errors come first, and an old warning is only a notice. */
export function githubAnnotations({ findings, prefix }: CiReport): string[] {
  const escaped = (text: string, special: RegExp) => printable(text).replace(special, encodeURIComponent);
  return findings
    .toSorted((a, b) => Number(a.isNew === false) - Number(b.isNew === false))
    .map((found) => {
      const level = found.isNew === false && !isError(found) ? "notice" : found.severity;
      const properties = { file: prefix + found.file, line: found.line, col: found.column, title: found.rule };
      const list = Object.entries(properties).map(([name, value]) => `${name}=${escaped(String(value), /[%:,]/g)}`);
      return `::${level} ${list.join()}::${[found.message, `Fix: ${found.fix}`].map((line) => escaped(line, /%/g)).join("%0A")}`;
    });
}

export function sarif({ findings, rules, prefix, version }: CiReport) {
  const used = rules.filter(({ id }) => findings.some(({ rule }) => rule === id));
  const place = ({ file, line, column }: Location) => ({
    physicalLocation: {
      artifactLocation: { uri: encodePath(prefix + file), uriBaseId: "%SRCROOT%" },
      region: { startLine: line, startColumn: column },
    },
  });
  // In a SARIF message, brackets make links and braces make placeholders.
  const plain = (text: string) => ({
    text: printable(text)
      .replace(/[\\[\]]/g, "\\$&")
      .replace(/[{}]/g, "$&$&"),
  });
  const described = used.map(({ id, reason, fix, severity }) => ({
    id,
    shortDescription: { text: reason },
    help: { text: fix },
    defaultConfiguration: { level: severity },
  }));
  const results = findings.map((found) => ({
    ruleId: found.rule,
    ruleIndex: used.findIndex(({ id }) => id === found.rule),
    level: found.severity,
    message: plain(`${found.message}. ${found.fix}`),
    locations: [place(found)],
    relatedLocations: found.related.map((location, id) => ({ id, ...place(location) })),
    ...(found.isNew !== undefined && { baselineState: found.isNew ? "new" : "unchanged" }),
  }));
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      { tool: { driver: { name: "fleetwright", version, rules: described } }, columnKind: "utf16CodeUnits", results },
    ],
  };
}

/** One test case for each finding. A warning fails only if `strict`; with no finding, one case passes. */
export function junit({ findings, prefix }: CiReport, strict: boolean): string[] {
  const fails = (found: Finding) => strict || isError(found);
  const cases = findings.map((found) => {
    const [file, body] = [xml(prefix + found.file), xml(`${found.severity}: ${found.message}. ${found.fix}`)];
    const outcome = fails(found)
      ? `<failure type="${xml(found.rule)}" message="${xml(found.message)}">${body}</failure>`
      : `<system-out>${body}</system-out>`;
    return `    <testcase classname="${file}" name="${xml(found.rule)} at ${found.line}:${found.column}" file="${file}" line="${found.line}">${outcome}</testcase>`;
  });
  const totals = `tests="${cases.length || 1}" failures="${findings.filter(fails).length}" errors="0"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite name="fleetwright" ${totals}>`,
    ...(cases.length > 0 ? cases : ['    <testcase classname="fleetwright" name="validate"/>']),
    "  </testsuite>",
    "</testsuites>",
  ];
}
