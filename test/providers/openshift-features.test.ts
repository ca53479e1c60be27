// Checks the parts of an install-config that every platform has: mirrors, capabilities, gates, pools and names.

import { describe, expect, test } from "vitest";
import { openshift } from "../../src/providers/openshift/index.ts";
import { check, errors, findings } from "../support/check.ts";
import { installConfigCases } from "../support/install-config-cases.ts";
import { installConfig } from "../support/openshift.ts";

const capabilities = (baselineCapabilitySet, ...additionalEnabledCapabilities) => ({
  capabilities: { baselineCapabilitySet, additionalEnabledCapabilities },
});

describe("mirrors", () => {
  const mirror = (name) => ({ imageDigestSources: [{ source: "quay.example.com/ocp", mirrors: [name] }] });
  installConfigCases(installConfig(), [
    [mirror("mirror.example.com:5000/ocp__4/a-b.c"), ""],
    [mirror("mirror:5000"), ""],
    [mirror("localhost/ocp"), ""],
    [mirror("https://user:pw-marker@mirror.example.com/ocp"), "without a scheme"],
    [mirror("mirror.example.com/ocp:4.16"), "tag or digest"],
    [mirror("mirror.example.com/OCP"), "lower-case letters"],
    [mirror("mirror.example.com/ocp/"), "no slash at its end"],
    [mirror("ocp/release"), "a dot or a port"],
    [mirror("docker.io/busybox"), "in full"],
    [{ imageContentSources: [{ mirrors: ["mirror.example.com"] }] }, "source is required"],
    [{ imageDigestSources: [{ source: "*.example.com" }] }, "?wildcard"],
    [{ imageDigestSources: [{ source: "a.example.com", sourcePolicy: "NeverContactSource" }] }, "at least one mirror"],
  ]);
});

describe("capabilities and gates", () => {
  installConfigCases(installConfig(), [
    [capabilities("vCurrent"), ""],
    [capabilities("v4.40"), ""],
    [capabilities("None", "Ingress", "CloudCredential", "CloudControllerManager"), ""],
    [capabilities("None", "Ingress", "CloudControllerManager"), "lacks the capability CloudCredential"],
    [capabilities("None", "Ingress", "CloudCredential"), "lacks the capability CloudControllerManager"],
    [capabilities("4.16"), "no set of capabilities"],
    [capabilities(undefined, "Console"), "baselineCapabilitySet is required"],
    [capabilities("vCurrent", "console"), "misspelt"],
    [capabilities("vCurrent", "OperatorLifecycleManagerV2"), "?no release that we know"],
    [{ featureSet: "LatencySensitive" }, ""],
    [{ featureSet: "TechPreview" }, "misspelt"],
    [{ featureSet: "Default" }, "has no name"],
    [{ featureSet: "CustomNoUpgrade", featureGates: ["A=true", "B=0"] }, ""],
    [{ featureSet: "CustomNoUpgrade", featureGates: ["A=yes"] }, "Name=true"],
    [{ featureSet: "TechPreviewNoUpgrade", featureGates: ["A=true"] }, "needs featureSet"],
  ]);
  installConfigCases(installConfig("shop", "none"), [
    [capabilities("None", "Ingress"), ""],
    [capabilities("None"), "?Ingress, which every cluster needs in newer releases"],
    [capabilities("None", "CloudControllerManager"), "lacks the capability Ingress"],
    [capabilities("v4.13", "Ingress"), "which the capability marketplace needs"],
  ]);
  installConfigCases(installConfig("shop", "baremetal"), [
    [capabilities("None", "Ingress", "MachineAPI"), "lacks the capability baremetal"],
    [{ ...capabilities("None", "Ingress", "baremetal"), "compute/0/replicas": 9 }, "?for 9 worker replicas"],
  ]);

  test("the capabilities of an old release are no error", async () => {
    expect(await errors({ "c.yaml": installConfig("shop", "aws", capabilities("v4.11", "Console")) })).toEqual([]);
  });
});

describe("pools and networks", () => {
  const bmc = (hostName) => ({ hostName, address: `redfish://${hostName}/1`, username: "a", password: "pw-marker" });
  const FENCED = { controlPlane: { replicas: 2, fencing: { credentials: [bmc("a"), bmc("b")] } } };
  const SECOND = "controlPlane/fencing/credentials/1";
  const etcd = { type: "etcd", etcd: { platformDiskID: "a" } };
  const join = (internalJoinSubnet) => ({ "networking/ovnKubernetesConfig": { ipv4: { internalJoinSubnet } } });
  installConfigCases(installConfig("shop", "none"), [
    [FENCED, ""],
    [{ ...FENCED, "controlPlane/replicas": 3 }, "only for 2 replicas"],
    [{ ...FENCED, [`${SECOND}/address`]: "ipmi://b" }, "Redfish URL"],
    [{ ...FENCED, [`${SECOND}/hostName`]: "a" }, "hostName is a duplicate"],
    [{ ...FENCED, [`${SECOND}/hostName`]: undefined }, "needs hostName or macAddress"],
    [{ "compute/0/fencing": {} }, "only for the control plane"],
    [{ "controlPlane/replicas": 2, arbiter: {} }, "arbiter.replicas must be at least 1"],
    [{ "controlPlane/replicas": 1, arbiter: { replicas: 1 } }, "at least 2 with an arbiter"],
    [{ "controlPlane/diskSetup": [etcd] }, ""],
    [{ "controlPlane/diskSetup": [etcd, etcd] }, "second disk"],
    [{ "compute/0/diskSetup": [etcd] }, "only the control plane runs"],
    [{ "compute/0/diskSetup": [{ type: "user-defined" }] }, "needs the block userDefined"],
    [{ "compute/0/management": "ClusterAPI" }, "?only for compute on aws"],
    [{ operatorPublishingStrategy: { ingress: "Internal" } }, "needs publish: Mixed"],
    [join("100.65.0.0/22"), ""],
    [join("100.65.0.0/23"), "too small for the 512 nodes"],
    [{ ...join("100.65.0.0/16"), "networking/networkType": "Calico" }, "cannot be used with Calico"],
    [{ platform: { powervc: {} }, "compute/0/platform/openstack": {} }, ""],
  ]);
});

describe("two install-configs of one name", () => {
  const kiosk = (baseDomain, platform = "none") => installConfig("kiosk", platform, { baseDomain });
  const BOTH = { "north.yaml": kiosk("north.example.com"), "south.yaml": kiosk("south.example.com") };
  const namesOf = async (files) =>
    openshift.unmanaged((await check(files)).targets.get("default").manifests).map(({ name }) => name);
  const ID = "InstallConfig.openshift.fleetwright.dev/kiosk/kiosk";

  test("are not taken for edits of each other", async () => {
    const rules = (await findings(BOTH, BOTH)).map(({ rule }) => rule);
    expect(rules).toEqual(["openshift/not-applied", "openshift/not-applied"]);
  });

  test("are duplicates if their domain is the same too", async () => {
    const found = await errors({ ...BOTH, "south.yaml": kiosk("north.example.com") });
    expect(found).toMatchObject([{ rule: "kubernetes/duplicate-object" }]);
  });

  test("are reported apart, while one alone keeps its id", async () => {
    expect(await namesOf(BOTH)).toEqual([`${ID}@kiosk.north.example.com`, `${ID}@kiosk.south.example.com`]);
    expect(await namesOf({ "north.yaml": BOTH["north.yaml"] })).toEqual([ID]);
  });

  test("may be applied by two targets", async () => {
    const targets = ["north", "south"].map((name) => ({ name, context: name, paths: [name] }));
    const files = {
      "fleetwright.yaml": { apiVersion: "fleetwright.dev/v1", kind: "Fleet", spec: { targets } },
      "north/c.yaml": kiosk("north.example.com", "aws"),
      "south/c.yaml": kiosk("south.example.com", "aws"),
    };
    expect(await errors(files)).toEqual([]);
  });
});
