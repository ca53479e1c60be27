// Turns the files of one target into a desired target, with all that can be checked without looking at other targets.

import { collect, lazy } from "../lib/collections.ts";
import type { ValidSettings } from "../manifest/fleet-config.ts";
import type { FileContents, Manifests } from "../model/document.ts";
import type { Provider } from "../model/provider.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { CheckTarget } from "../validate/check-target.ts";
import type { RuleRunner } from "../validate/run-rules.ts";
import { asReported } from "./findings.ts";
import type { DesiredTarget } from "./fleet.ts";
import type { TargetFiles } from "./target-files.ts";
import { formUnits } from "./units.ts";
import { withoutUnknowns } from "./unknowns.ts";
import { approvalsInAdvance, type ChangeFinding, withWaivers } from "./waivers.ts";

export type CheckFiles = (
  files: TargetFiles,
  settings: ValidSettings,
  snapshot: Snapshot,
  earlier?: Manifests,
) => Promise<DesiredTarget>;

/** A target may outlive many commits, so none of its functions may refer to the snapshot. */
export function createFilesChecker(
  providers: readonly Provider[],
  checkSchemas: CheckTarget,
  rules: RuleRunner,
): CheckFiles {
  return async (files, { fleet, locate }, snapshot, earlier) => {
    const contents = contentsOf(files);
    const documentsByFile = contents.map(({ documents }) => documents);
    const checked = await checkSchemas(documentsByFile, files.config, snapshot, earlier);
    const { manifests, context } = checked;
    const documents = () => collect(contentsOf(files), (each) => each.documents);
    const units = lazy(() => formUnits(providers, { ...context, manifests, served: () => undefined }));
    const pools = lazy(() => providers.flatMap((provider) => provider.pools?.(manifests, files.config) ?? []));
    const approvals = { fleet, target: files.config.name, units };
    const findings = [
      ...files.findings,
      ...collect(contents, (each) => each.findings),
      ...withoutUnknowns([...checked.findings, ...rules.onTarget(manifests, context, checked.duplicates)], documents),
      ...approvalsInAdvance(approvals, locate),
    ];

    function changeFrom(base: Pick<DesiredTarget, "manifests">): ChangeFinding[] {
      const found = [
        ...rules.onChange(manifests, base.manifests, context),
        ...checked.transitionFindings(base.manifests),
      ];
      return withWaivers(approvals, asReported(withoutUnknowns(found, documents), fleet));
    }

    function changeBetween(before: Manifests, after: Manifests): ChangeFinding[] {
      return withWaivers(approvals, asReported(rules.onChange(after, before, context), fleet));
    }

    const passed = () => checked.passed().filter((manifest) => rules.onObject(manifest, context).length === 0);
    return { ...files, ...checked, passed, findings, units, pools, changeFrom, changeBetween };
  };
}

export function contentsOf({ files }: TargetFiles): FileContents[] {
  return [...files.values()].filter((contents) => contents !== undefined);
}
