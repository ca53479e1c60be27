// Checks a change to a Tanzu cluster: its version, pools, network and identity.

import { type Json, sameJson } from "../../../lib/json.ts";
import { compareVersions, minorsBetween, parseLooseVersion } from "../../../lib/versions.ts";
import { pinAt, startOf } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { type Cluster, clustersIn } from "../clusters.ts";
import { poolNameOf } from "../manifest.ts";
import { rangesOf } from "../render.ts";
import { RANGES, VERSION } from "./cluster.ts";
import { info, onChange } from "./define.ts";

export const changeRules: Rule[] = [
  onChange(
    {
      ...info(
        "version-step",
        "error",
        "Kubernetes is upgraded one minor at a time, and never downgraded.",
        "Go through each minor in a commit of its own.",
      ),
      refused: "always",
    },
    function* (now, old) {
      const [to, from] = [now.spec.topology.version, old.spec.topology.version];
      const [next, last] = [to, from].map((version) => parseLooseVersion(VERSION.exec(version)?.[0]));
      if (!next || !last) return;
      if (compareVersions(next, last) < 0)
        yield { at: now.at("version"), message: `version is lowered from ${from} to ${to}`, to, ...pinAt(from) };
      else if (minorsBetween(last, next) > 1)
        yield { at: now.at("version"), message: `version skips a minor, from ${from} to ${to}`, to };
    },
  ),
  onChange(
    info(
      "pool-removed",
      "warning",
      "Removing or renaming a node pool deletes its machines.",
      "If that is meant, approve it: `fleetwright plan` prints the line.",
    ),
    function* (now, old) {
      const kept = now.spec.topology.nodePools.map(poolNameOf);
      for (const name of old.spec.topology.nodePools.map(poolNameOf).filter((each) => !kept.includes(each)))
        yield {
          at: now.at("nodePools"),
          message: `node pool ${name} is removed or renamed, so its machines are deleted`,
        };
    },
  ),
  onChange(
    info(
      "network-changed",
      "warning",
      "A running cluster cannot follow a change to its network.",
      "Keep the old value, or build a new cluster.",
    ),
    function* (now, old) {
      const differs = (read: (cluster: Cluster) => Json | undefined) => !sameJson(read(now), read(old));
      if (
        differs((cluster) => [
          ...RANGES.map((field) => rangesOf(cluster, field)),
          cluster.spec.topology.network?.serviceDomain ?? "cluster.local",
        ])
      )
        yield { at: now.at("network"), message: "the network of an existing cluster is changed" };
      if (differs(({ spec }) => spec.topology.coreAddons?.find(({ type }) => type === "cni")?.provider))
        yield { at: now.at("coreAddons"), message: "the cni of an existing cluster is changed" };
    },
  ),
  {
    ...info(
      "cluster-removed",
      "warning",
      "Another name, provisioner or management cluster makes another cluster.",
      "If that is meant, approve the deletion: `fleetwright plan` prints the line.",
    ),
    *change(manifests, before, { target }) {
      const added = clustersIn(manifests).filter(({ manifest }) => !before.get(manifest.id));
      for (const { manifest, twin, fullName } of clustersIn(before).filter((old) => !manifests.get(old.manifest.id))) {
        const namesake = added.find((each) => each.twin.id === twin.id);
        const successor = namesake ?? added.find((each) => each.manifest.file === manifest.file);
        const at = successor?.manifest.document.locate(["fullName"], "key") ?? startOf(manifest.file);
        const problem =
          namesake && target.backend !== "tmc"
            ? {
                message: `cluster ${fullName.name} names another management cluster, but stays on this target: a move deletes the old cluster and creates a new one`,
                fix: "To move it, put the file under the other management cluster's target.",
              }
            : { message: `cluster ${fullName.name} is removed or has a new identity, so the old cluster is deleted` };
        yield { at, ...problem, subjects: [manifest.id] };
      }
    },
  },
];
