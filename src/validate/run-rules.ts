import { memoized } from "../lib/collections.ts";
import type { Manifest, Manifests } from "../model/document.ts";
import { type Finding, finding, type Problem } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import type { Context, Rule } from "../model/provider.ts";

export interface RuleRunner {
  onTarget(manifests: Manifests, context: Context): Finding[];
  onChange(manifests: Manifests, before: Manifests, context: Context): Finding[];
  onFleet(manifests: Manifests): Finding[];
}

export function createRuleRunner(rules: readonly Rule[]): RuleRunner {
  const rulesFor = memoized((kind: string) => select(rules, kind), new Map());
  const verdicts = new WeakMap<Manifest, Finding[]>();
  function onObject(manifest: Manifest, context: Context): Finding[] {
    const known = manifest.wellTyped ? verdicts.get(manifest) : [];
    if (known) return known;
    const findings: Finding[] = [];
    for (const rule of rulesFor(manifest.kind))
      if (rule.object) for (const problem of rule.object(manifest, context)) findings.push(finding(rule, problem));
    verdicts.set(manifest, findings);
    return findings;
  }
  const onEdit = (manifest: Manifest, old: Manifest | undefined) =>
    manifest.wellTyped && old?.wellTyped && old !== manifest
      ? run(rulesFor(manifest.kind), (rule) =>
          [...(rule.edit?.(manifest, old) ?? [])].map((problem) => ({ subjects: [manifest.id], ...problem })),
        )
      : [];
  return {
    onTarget: (manifests, context) => [
      ...manifests.all.flatMap((manifest) => onObject(manifest, context)),
      ...run(rules, (rule) => rule.target?.(manifests, context)),
    ],
    onChange: (manifests, before, context) => [
      ...manifests.all.flatMap((manifest) => onEdit(manifest, before.get(manifest.id))),
      ...run(rules, (rule) => rule.change?.(manifests, before, context)),
    ],
    onFleet: (manifests) => run(rules, (rule) => rule.fleet?.(manifests)),
  };
}

function select(rules: readonly Rule[], kind: string): Rule[] {
  const fitting = rules.filter((rule) => (rule.object || rule.edit) && (rule.kinds?.includes(kind) ?? true));
  return fitting.filter(({ id }) => !fitting.some(({ replaces }) => replaces === id));
}

function run(rules: readonly Rule[], check: (rule: Rule) => Iterable<Problem> | undefined): Finding[] {
  const findings: Finding[] = [];
  for (const rule of rules) for (const problem of check(rule) ?? []) findings.push(finding(rule, problem));
  return findings;
}

/** Applies `spec.rules` of `fleetwright.yaml`. */
export function withConfiguredSeverity(findings: readonly Finding[], levels: Fleet["rules"]): Finding[] {
  return findings.flatMap((found) => {
    const severity = levels[found.rule] ?? found.severity;
    if (severity === "off") return [];
    return severity === found.severity ? found : { ...found, severity };
  });
}
