// Runs the providers' rules on manifests, and applies the severities that the user has configured.

import { collect, compact, memoized, NONE } from "../lib/collections.ts";
import { changeOfManifests, type Manifest, type Manifests } from "../model/document.ts";
import { type Finding, finding, type Problem } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import type { Context, Rule } from "../model/provider.ts";
import { type Duplicates, withoutEchoes } from "./duplicates.ts";

export interface RuleRunner {
  /** Runs the `object` checks alone. */
  onObject(manifest: Manifest, context: Context): readonly Finding[];
  /** Runs the `object` and `target` checks on the manifests of one target. */
  onTarget(manifests: Manifests, context: Context, duplicates: Duplicates): Finding[];
  /** Runs the `edit` and `change` checks, which compare a target with its state in the base commit. */
  onChange(manifests: Manifests, before: Manifests, context: Context): Finding[];
  /** Runs the `fleet` checks on the manifests of all targets together. */
  onFleet(manifests: Manifests, duplicates: Duplicates): Finding[];
}

export function createRuleRunner(rules: readonly Rule[]): RuleRunner {
  const rulesFor = memoized((kind: string) => rulesForKind(rules, kind), new Map());
  const explaining = rules.filter((rule) => rule.explainsDuplicates);
  const others = rules.filter((rule) => !rule.explainsDuplicates);
  // A manifest that has not changed is the same object in the next commit, so it is checked only once.
  const cachedFindings = new WeakMap<Manifest, readonly Finding[]>();

  function onObject(manifest: Manifest, context: Context): readonly Finding[] {
    if (!manifest.wellTyped || manifest.hasPassedBefore) return NONE;
    const cached = cachedFindings.get(manifest);
    if (cached) return cached;
    const findings: Finding[] = [];
    for (const rule of rulesFor(manifest.kind)) {
      if (!rule.object) continue;
      for (const problem of rule.object(manifest, context)) findings.push(finding(rule, problem));
    }
    cachedFindings.set(manifest, compact(findings));
    return findings;
  }

  function onEdit(manifest: Manifest, old: Manifest | undefined): readonly Finding[] {
    if (old === manifest || !manifest.wellTyped || !old?.wellTyped) return NONE;
    return runEach(rulesFor(manifest.kind), (rule) => {
      const problems = rule.edit?.(manifest, old) ?? [];
      // The edited object is the subject, unless the rule names subjects of its own.
      return Array.from(problems, (problem) => ({ subjects: [manifest.id], ...problem }));
    });
  }

  return {
    onObject,
    onTarget: (manifests, context, duplicates) => [
      ...collect(manifests.all, (manifest) => onObject(manifest, context)),
      ...runEach(explaining, (rule) => rule.target?.(manifests, context)),
      ...withoutEchoes(manifests, duplicates, (some) => runEach(others, (rule) => rule.target?.(some, context))),
    ],
    onChange: (manifests, before, context) => [
      ...collect(changeOfManifests(before, manifests.all).added, (manifest) =>
        onEdit(manifest, before.get(manifest.id)),
      ),
      ...runEach(rules, (rule) => rule.change?.(manifests, before, context)),
    ],
    onFleet: (manifests, duplicates) =>
      withoutEchoes(manifests, duplicates, (some) => runEach(rules, (rule) => rule.fleet?.(some))),
  };
}

/** Returns the rules that check single objects of a kind, except those that another of them replaces. */
function rulesForKind(rules: readonly Rule[], kind: string): Rule[] {
  const applicable = rules.filter((rule) => {
    const checksObjects = rule.object !== undefined || rule.edit !== undefined;
    const coversKind = !rule.kinds || rule.kinds.includes(kind);
    return checksObjects && coversKind;
  });
  const replacedIds = new Set(applicable.map(({ replaces }) => replaces));
  return applicable.filter(({ id }) => !replacedIds.has(id));
}

function runEach(rules: readonly Rule[], check: (rule: Rule) => Iterable<Problem> | undefined): Finding[] {
  const findings: Finding[] = [];
  for (const rule of rules) {
    for (const problem of check(rule) ?? []) findings.push(finding(rule, problem));
  }
  return findings;
}

/** Applies `spec.rules` of `fleetwright.yaml`, which can change a rule's severity or turn the rule off. */
export function withConfiguredSeverity(findings: readonly Finding[], levels: Fleet["rules"]): Finding[] {
  const kept: Finding[] = [];
  for (const found of findings) {
    const severity = levels[found.rule] ?? found.severity;
    if (severity === "off") continue;
    kept.push(severity === found.severity ? found : { ...found, severity });
  }
  return kept;
}
