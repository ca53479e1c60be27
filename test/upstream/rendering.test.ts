// Compares our rendering of a bare-metal cluster with a sample of EKS Anywhere's.

import { join } from "node:path";
import { expect, test } from "vitest";
import { opened } from "../../src/providers/tinkerbell/render/sameness.ts";
import { check } from "../support/check.ts";
import { edited } from "../support/editing.ts";
import { inMode } from "../support/eksa.ts";
import { REFERENCE, readDocuments } from "../support/reference.ts";

const read = (name) => readDocuments(join(REFERENCE, "upstream", "tinkerbell", "rendered", "iso-boot", name));

test("our rendering means the same as EKS Anywhere's", async () => {
  const theirs = [...read("control-plane.yaml"), ...read("workers.yaml")];
  const { kubeadmConfigSpec, version } = theirs.find(({ kind }) => kind === "KubeadmControlPlane").spec;
  const { imageRepository, etcd, dns } = kubeadmConfigSpec.clusterConfiguration;
  const text = (name) => kubeadmConfigSpec.files.find(({ path }) => path.endsWith(name)).content;
  const [etcdImage, corednsImage] = [
    `${etcd.local.imageRepository}/etcd:${etcd.local.imageTag}`,
    `${dns.imageRepository}/coredns:${dns.imageTag}`,
  ];
  const kubeVipImage = /image: (\S+)/.exec(text("kube-vip.yaml"))[1];
  const releases = [{ version, imageRepository, etcdImage, corednsImage, kubeVipImage }];
  const [cluster, ...configs] = read("input.yaml");
  const files = edited(
    {
      "cluster.yaml": cluster,
      "configs.yaml": configs,
      ...inMode("rendered", {}, { releases, bootstrapIP: "0.0.0.0" }),
    },
    { "cluster/controlPlaneConfiguration/auditPolicyContent": text("audit-policy.yaml") },
  );
  const [{ members }] = (await check(files)).targets.get("default").units();
  // Their sample has a blank for one name, and keeps the key's comment, which their controller strips.
  // It was made without the annotation through which eksctl gives the bootstrap address to the ISO too.
  const meaning = (objects) =>
    objects
      .map((object) =>
        JSON.stringify(object)
          .replaceAll("<no value>", "test-control-plane-1")
          .replace("5.6.7.8:7171", "0.0.0.0:7171")
          .replace(/(ssh-rsa [^ "]+) [^"]*/, "$1"),
      )
      // Go writes these empty fields into the kube-vip pod.
      .map((json) => JSON.parse(json.replace(/ *(?:creationTimestamp: null|resources: \{\}|status: \{\})\\n/g, "")))
      .map(({ apiVersion, kind, metadata: { name, namespace, labels }, spec }) => [
        `${kind}/${name}`,
        { apiVersion, namespace, labels, spec: opened(spec) },
      ]);
  expect(Object.fromEntries(meaning(members.map(({ object }) => object)))).toEqual(Object.fromEntries(meaning(theirs)));
});
