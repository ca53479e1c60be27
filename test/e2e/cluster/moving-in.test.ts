// Syncs a repository that has grown elsewhere, and adopts objects from Flux and Argo CD.

import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { fleetwright } from "../../support/cli.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { useGitea } from "../../support/gitea.ts";
import {
  CAPI,
  CAPI_CRDS,
  capiCluster,
  configMap,
  deployment,
  namespace,
  secret,
  settings,
} from "../../support/objects.ts";
import { fleetOn, forgetInventory } from "../../support/on-cluster.ts";
import { hasCluster, hasGitea, programs, scratch, sshKey } from "../../support/programs.ts";
import { filesBelow, git, writeFiles } from "../../support/repo.ts";
import { ageKey } from "../../support/sops.ts";

describe.runIf(hasCluster && hasGitea && programs.sops && programs.kustomize)(
  "a repository that people already have",
  () => {
    const cluster = useControlPlane();
    const gitea = useGitea();
    beforeAll(() => install(cluster, CAPI_CRDS));

    test("with overlays, a chart, an encrypted Secret and signed commits, syncs over SSH and leaks nothing", async () => {
      const [age, deployKey, signer] = [ageKey(), sshKey(), sshKey()];
      const overlay = (name) => ({
        [`overlays/${name}/kustomization.yaml`]: { namespace: name, resources: ["../../base", "ns.yaml"] },
        [`overlays/${name}/ns.yaml`]: namespace(name),
      });
      const login = (password) => ({ "base/login.yaml": age.encrypt(secret("login", undefined, { password })) });
      const repo = await gitea.createRepo({
        ...overlay("prod"),
        ...overlay("test"),
        ...login("first-marker"),
        "base/web.yaml": deployment("web"),
        "base/extra.yaml": configMap("extra"),
        "base/kustomization.yaml": { resources: ["web.yaml", "login.yaml", "extra.yaml"] },
        "chart/Chart.yaml": "name: a",
        "chart/templates/a.yaml": "{{ a }}: [",
      });
      await repo.api("POST", "/keys", { title: "deploy", key: deployKey.publicKey, read_only: false });
      for (const setting of Object.entries({
        "gpg.format": "ssh",
        "user.signingkey": signer.file,
        "commit.gpgsign": "true",
      }))
        git(repo.work, "config", ...setting);
      const home = writeFiles(scratch(), { "known hosts": gitea.knownHost, signers: signer.publicKey, empty: "" });
      const outputs = [];
      async function sync(...more) {
        const access = [
          "--ssh-key-file",
          deployKey.file,
          "--ssh-known-hosts",
          join(home, "known hosts"),
          "--trusted-keys",
          join(home, "signers"),
        ];
        outputs.push(
          await fleetwright(
            [
              "sync",
              "--repo",
              repo.sshUrl,
              "--kubeconfig",
              cluster.kubeconfig,
              "--cache-dir",
              home,
              ...access,
              ...more,
            ],
            { ...age.env, TMPDIR: home },
          ),
        );
        return outputs.at(-1);
      }
      const password = async (ns) => atob((await cluster.get(`/api/v1/namespaces/${ns}/secrets/login`)).data.password);

      expect(await sync("--ssh-known-hosts", join(home, "empty"))).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("host's key is not known"),
      });
      expect(await sync("--ssh-key-file", signer.file)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("the key was refused"),
      });
      repo.push();
      expect([(await sync()).code, await password("prod"), await password("test")]).toEqual([
        0,
        "first-marker",
        "first-marker",
      ]);
      expect((await repo.status()).findings).toMatchObject([{ rule: "syntax/template" }]);

      repo.push({ "base/kustomization.yaml": { resources: ["missing.yaml"] } });
      expect([(await sync()).code, await password("prod")]).toEqual([1, "first-marker"]);
      const commit = repo.push({
        ...login("second-marker"),
        "base/kustomization.yaml": { resources: ["web.yaml", "login.yaml"] },
      });
      expect([
        (await sync()).code,
        await password("prod"),
        await cluster.get("/api/v1/namespaces/prod/configmaps/extra"),
      ]).toEqual([0, "second-marker", undefined]);
      expect((await repo.status()).appliedRevision).toBe(commit);

      git(repo.work, "fetch", repo.url.replace("//", `//ops:${gitea.token}@`), "fleet-status");
      const traces = [
        outputs,
        git(repo.work, "log", "-p", "FETCH_HEAD"),
        filesBelow(home),
        await cluster.get("/api/v1/namespaces/fleetwright-system/configmaps"),
      ];
      expect(JSON.stringify(traces)).not.toMatch(
        new RegExp(["-marker", ...["first-marker", "second-marker"].map(btoa)].join("|")),
      );
      await forgetInventory(cluster);
    });

    const applyAs = (flags, objects) =>
      cluster.kubectl(
        ["apply", ...flags, "-f", "-"],
        JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }),
      );
    const labelled = (object, labels) => ({
      ...object,
      metadata: { ...object.metadata, labels: { ...object.metadata.labels, ...labels } },
    });
    const FLUX = [
      ["--server-side", "--field-manager=kustomize-controller"],
      { "kustomize.toolkit.fluxcd.io/name": "apps" },
    ];
    const ARGO = [["--field-manager=argocd-controller"], { "app.kubernetes.io/instance": "apps" }];

    test.each([
      ["Flux", ...FLUX],
      ["Argo CD", ...ARGO],
    ])("hazard: adopting from %s keeps UIDs, and takes over its fields", async (_, flags, labels) => {
      const web = (ns, env) => deployment("web", ns, { env, ports: [{ containerPort: 80 }] });
      const fleet = await fleetOn(cluster, (ns) => ({
        "a.yaml": configMap("a", ns, { one: "1", two: "2" }),
        "web.yaml": web(ns, [{ name: "A" }]),
      }));
      applyAs(
        flags,
        [configMap("a", fleet.ns, { one: "1", two: "2" }), web(fleet.ns, [{ name: "A" }, { name: "B" }])].map((each) =>
          labelled(each, labels),
        ),
      );
      const live = () => Promise.all([fleet.live("configmaps", "a"), fleet.live("deployments", "web", "apps/v1")]);
      const before = await live();

      const report = await fleet.sync("--report-only");
      expect([report.writes, report.status.held.map(({ reason }) => reason.split("That would change ")[1])]).toEqual([
        [],
        ["none of its fields.", "/spec/template/spec/containers/0/env."],
      ]);
      expect((await fleet.diff("--adopt")).stdout).toContain('{"name":"B"}');
      expect((await fleet.sync("--adopt")).code).toBe(0);
      expect((await fleet.change({ "a.yaml": configMap("a", fleet.ns, { one: "1" }) })).writes).toEqual(["PATCH a"]);
      const [map, { metadata, spec }] = await live();
      expect([
        map.metadata.uid,
        metadata.uid,
        map.data,
        map.metadata.labels,
        spec.template.spec.containers[0].env,
      ]).toEqual([...before.map((each) => each.metadata.uid), { one: "1" }, undefined, [{ name: "A" }]]);
      expect((await fleet.sync("--adopt")).writes).toEqual([]);
    });

    test("adoption is held if it would drop a field of a cluster", async () => {
      const objects = (ns, spec) =>
        capiCluster("shop", ns).map((each) => (each.kind === "DevCluster" ? { ...each, spec } : each));
      const fleet = await fleetOn(cluster, (ns) => ({ "a.yaml": objects(ns, { size: 1 }) }));
      applyAs(
        FLUX[0],
        objects(fleet.ns, { size: 1, region: "west" }).map((each) => labelled(each, FLUX[1])),
      );
      const held = await fleet.sync("--adopt");
      expect([held.writes, held.status.held[0].reason]).toEqual([
        [],
        expect.stringContaining("/spec/region of DevCluster"),
      ]);
      const adopted = await fleet.change(settings({ approvals: parse(held.status.held[0].approval) }), "--adopt");
      expect(adopted.status).toMatchObject({ failed: [], held: [], state: "synced" });
      expect((await fleet.live("clusters", "shop", CAPI)).metadata.labels).toBeUndefined();
    });
  },
);
