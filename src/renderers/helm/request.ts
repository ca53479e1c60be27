// What it takes to render a chart, whoever declares it.

import type { Json } from "../../lib/json.ts";
import type { YamlDocument, YamlFile } from "../../manifest/yaml-file.ts";
import type { Location } from "../../model/finding.ts";
import type { Remote, RemoteChart } from "../../model/remote.ts";

export interface ChartRequest {
  /** A folder is given from the repository's root. */
  chart: { type: "folder"; folder: string } | RemoteChart;
  release: string;
  namespace: string | undefined;
  /** A later one wins, and all win over the chart's own. */
  values: readonly Values[];
  /** As with `--set` and `--set-string`. These win over `values`. */
  parameters: readonly { name: string; value: string; isString: boolean; at(): Location }[];
  includeCrds: boolean;
  skipSchema: boolean;
  /** As with `--no-hooks`. */
  skipHooks?: boolean;
  kubeVersion: string | undefined;
  apiVersions: readonly string[];
  /** Where the chart is declared. */
  at(): Location;
}

export type Values =
  /** From the repository's root or, with `isInChart`, from the chart's. */
  | { file: string; isInChart: boolean; isOptional: boolean; at(): Location }
  /** With `mergeInto`, helm gets its result in place of these values and the one file before them. */
  | { inline: Json; locate: YamlDocument["locate"]; mergeInto?(earlier: Json): Json };

export interface ChartJob {
  /** Every file of the repository that the result depends on. */
  inputs: readonly string[];
  /** With its dependencies, as far as they are known. */
  remotes: readonly Remote[];
  /** The chart itself is remote, and is not stored. `run` then gives an error. */
  isMissing: boolean;
  /** If a finding is an error, there are no documents. A warning hides no object, so it makes nothing `partial`. */
  run(): Promise<YamlFile & { isProvisional?: boolean }>;
}
