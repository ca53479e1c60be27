// Runs the commands on repositories with entry points: what they print, and what is pruned or kept.

import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { fleetwright, planOf } from "../../support/cli.ts";
import { application, bootstrap, gitRepository, kustomization, PRUNING } from "../../support/entry-points.ts";
import { fleetInDirectory } from "../../support/in-directory.ts";
import { annotated, configMap, secret, settings } from "../../support/objects.ts";
import { programs, scratch } from "../../support/programs.ts";
import { createRepo, git, writeFiles } from "../../support/repo.ts";

const [WEB, EXTRA] = ["ConfigMap/shop/web", "ConfigMap/shop/extra"];
const FOLLOW = settings({ targets: [{ name: "default", follow: ["site"] }] });
const APP = { "app/web.yaml": configMap("web", "shop"), "app/extra.yaml": configMap("extra", "shop") };
const flux = (spec) => ({ ...bootstrap("site"), "site/app.yaml": kustomization("app", "./app", spec), ...APP });

describe.runIf(programs.kustomize)("entry points", () => {
  test("validate names the flag, and its cache keeps the two readings apart", async () => {
    const folder = writeFiles(scratch(), { ...flux(), "skeleton/web.yaml": configMap("web", "shop") });
    const env = { XDG_CACHE_HOME: scratch() };
    const plain = {
      code: 1,
      stdout: expect.stringContaining("2 entry points of Flux or Argo CD are not followed. Add --follow"),
    };
    expect(await fleetwright(["validate", folder], env)).toMatchObject(plain);
    expect(await fleetwright(["validate", folder], env)).toMatchObject(plain);
    expect(await fleetwright(["validate", "--follow", folder], env)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^No errors/),
    });
  });

  test("init explains each target, and writes what --follow reads", async () => {
    const folder = writeFiles(scratch(), {
      ...flux({ targetNamespace: "front" }),
      ...bootstrap("lab"),
      "lab/a.yaml": configMap("a", "shop"),
    });
    const rendered = async (...flags) =>
      JSON.parse((await fleetwright(["render", "--format", "json", ...flags, folder])).stdout);
    const before = await rendered("--follow");
    expect(before.targets).toMatchObject([
      { target: "lab" },
      { target: "site", objects: expect.arrayContaining([configMap("web", "front")]) },
    ]);
    const { stdout } = await fleetwright(["init", "--write", folder]);
    expect(stdout).toContain("# Flux was bootstrapped here. Entry points: 2 followed.\n    - name: site");
    expect([parse(stdout).spec.targets[0], await rendered()]).toEqual([
      { name: "lab", follow: ["lab"], context: "lab" },
      before,
    ]);
  });

  test("a catalogue's overlays are checked one by one, and none is applied", async () => {
    const overlay = (data) => ({
      resources: ["../../base"],
      patches: [{ patch: JSON.stringify(configMap("web", "shop", data)) }],
    });
    const files = {
      "web/base/kustomization.yaml": { resources: ["web.yaml"] },
      "web/base/web.yaml": configMap("web", "shop"),
      "web/overlays/a/kustomization.yaml": overlay({ mode: "b" }),
      "web/overlays/b/kustomization.yaml": overlay({ "bad key": "b" }),
    };
    const fleet = fleetInDirectory(files);
    const { findings } = JSON.parse(
      (await fleetwright(["validate", "--follow", "--format", "json", fleet.work])).stdout,
    );
    expect(findings).toMatchObject([{ rule: "kubernetes/data-key" }]);
    expect(parse((await fleetwright(["init", "--write", fleet.work])).stdout).spec).toEqual({ catalog: ["."] });
    expect([(await fleet.change({})).code, fleet.live(WEB)]).toEqual([0, undefined]);
  });

  test("--follow writes nothing where it finds no entry point, and changes no listed target", async () => {
    const fleet = fleetInDirectory(APP);
    expect([(await fleet.sync("--follow")).status.state, fleet.live(WEB)]).toEqual(["suspended", undefined]);
    const { status } = await fleet.change(settings({ targets: [{ name: "default" }] }), "--follow");
    expect([status.state, fleet.live(WEB)?.data]).toEqual(["synced", { mode: "a" }]);
    expect((await fleetwright(["validate", "--follow", fleet.work])).stdout).toContain("--follow has no effect");
  });

  test("render --list shows the tree, with what is left and why", async () => {
    const other = [
      gitRepository("other", "https://git.example.com/other"),
      kustomization("other", "./", { sourceRef: { kind: "GitRepository", name: "other" } }),
    ];
    const { stdout } = await fleetwright([
      "render",
      "--list",
      "--follow",
      writeFiles(scratch(), { ...flux(), "site/other.yaml": other, "x.yaml": "" }),
    ]);
    expect(stdout).toContain(
      [
        "Target site",
        "  site",
        "  └─ Kustomization flux-system/flux-system: site, 3 objects",
        "     ├─ Kustomization flux-system/app: app, 2 objects",
        "     └─ Kustomization flux-system/other: left to Flux, because its source GitRepository flux-system/other is https://git.example.com/other",
      ].join("\n"),
    );
    expect(stdout).toMatch(/x.yaml +no entry point of this target reaches it/);
  });

  test("plan shows what a variable changes, what is kept, and what a suspended entry point does not apply", async () => {
    const files = (HOST, spec) => ({
      ...flux({ postBuild: { substitute: { HOST } }, ...spec }),
      "app/web.yaml": configMap("web", "shop", { host: "${HOST}" }),
    });
    const repo = createRepo(files("a"));
    const plan = async (changes) => {
      writeFiles(repo.work, changes);
      return planOf(repo.work, "--follow");
    };
    expect(await plan({ ...files("b", { prune: false }), "app/extra.yaml": null })).toMatchObject({
      changes: expect.arrayContaining([expect.objectContaining({ unit: WEB, action: "update" })]),
      kept: [{ object: EXTRA }],
      held: [],
    });
    expect((await fleetwright(["plan", "--follow", "--base", "HEAD", repo.work])).stdout).toContain(
      '/data/host: "a" -> "b"',
    );
    expect((await plan(files("b", { suspend: true }))).waiting).toMatchObject([
      { object: WEB, reason: expect.stringContaining("is suspended in git") },
    ]);
  });

  const FOREIGN = { "site/other.yaml": gitRepository("other", "https://git.example.com/other") };
  const argo = (spec, finalizers) => {
    const app = application("app", "app", spec);
    return {
      "site/app.yaml": { ...app, metadata: { ...app.metadata, finalizers } },
      "site/b.yaml": application("b", "b"),
      "b/b.yaml": configMap("b"),
      ...APP,
    };
  };
  const [DROP_OBJECT, DROP_ENTRY] = [{ "app/extra.yaml": null }, { "site/app.yaml": null }];
  test.each([
    ["Flux prunes a dropped object", flux(), DROP_OBJECT, "gone"],
    [
      "and one that a kustomization no longer lists",
      flux(),
      { "app/kustomization.yaml": { resources: ["web.yaml"] } },
      "gone",
    ],
    ["and the objects of a dropped entry point", flux(), DROP_ENTRY, "gone"],
    ["not without prune", flux({ prune: false }), DROP_OBJECT, "kept"],
    ["nor then with the entry point", flux({ prune: false }), DROP_ENTRY, "kept"],
    ["nor with the policy Orphan", flux({ deletionPolicy: "Orphan" }), DROP_ENTRY, "kept"],
    [
      "nor when it becomes Flux's again",
      flux(),
      { ...flux({ sourceRef: { kind: "GitRepository", name: "other" } }), ...FOREIGN },
      "kept",
    ],
    ["nor when it goes to another cluster", flux(), flux({ kubeConfig: { secretRef: { name: "edge" } } }), "kept"],
    ["nor while it is suspended", flux(), { ...flux({ suspend: true }), ...DROP_OBJECT }, "waiting"],
    ["nor while its source is", flux(), { ...bootstrap("site", { suspend: true }), ...DROP_OBJECT }, "waiting"],
    [
      "nor while its source is pinned",
      flux(),
      { ...bootstrap("site", { ref: { tag: "v1" } }), ...DROP_OBJECT },
      "waiting",
    ],
    ["nor when its folder is gone", flux(), { app: null }, "invalid"],
    [
      "nor when the target follows something else",
      flux(),
      { ...bootstrap("lab"), ...settings({ targets: [{ name: "default", follow: ["lab"] }] }) },
      "held",
    ],
    ["Argo CD prunes if that is automated", argo(PRUNING, []), DROP_OBJECT, "gone"],
    [
      "unless that is switched off",
      argo({ syncPolicy: { automated: { prune: true, enabled: false } } }, []),
      DROP_OBJECT,
      "kept",
    ],
    [
      "or has to be confirmed",
      argo({ syncPolicy: { ...PRUNING.syncPolicy, syncOptions: ["Prune=confirm"] } }, []),
      DROP_OBJECT,
      "held",
    ],
    ["or nothing would be left", argo(PRUNING, []), { ...DROP_OBJECT, "app/web.yaml": "" }, "held"],
    [
      "an object with Delete=false outlives its Application",
      {
        ...argo(PRUNING, ["resources-finalizer.argocd.argoproj.io"]),
        "app/extra.yaml": annotated(APP["app/extra.yaml"], { "argocd.argoproj.io/sync-options": "Delete=false" }),
      },
      DROP_ENTRY,
      "kept",
    ],
    ["without automation, it does not prune", argo({}, []), DROP_OBJECT, "kept"],
    ["an Application without the finalizer leaves its objects", argo(PRUNING, []), DROP_ENTRY, "kept"],
    ["one with it takes them along", argo({}, ["resources-finalizer.argocd.argoproj.io"]), DROP_ENTRY, "gone"],
  ])("%s", async (...[, files, change, fate]) => {
    const fleet = fleetInDirectory({ ...files, ...FOLLOW });
    expect([(await fleet.sync()).code, fleet.live(EXTRA)?.data]).toEqual([0, { mode: "a" }]);
    const { status } = await fleet.change(change);
    const state = ["gone", "kept"].includes(fate) ? "synced" : fate;
    expect([status.state, fleet.live(EXTRA) === undefined]).toEqual([state, fate === "gone"]);
  });

  test.each([
    ["the settings", (fleet) => fleet.change(FOLLOW)],
    ["the flag", (fleet) => fleet.sync("--follow")],
  ])("moving from plain reading to following, by %s, deletes nothing", async (_, move) => {
    const fleet = fleetInDirectory({ ...flux({ targetNamespace: "front" }), "other/o.yaml": configMap("o", "shop") });
    await fleet.sync();
    const entryPoint = "Kustomization.kustomize.toolkit.fluxcd.io/flux-system/app";
    const ids = [WEB, "ConfigMap/shop/o", entryPoint];
    const uids = ids.map((id) => fleet.live(id).metadata.uid);
    await move(fleet);
    const status = fleet.status("site") ?? fleet.status();
    expect([ids.map((id) => fleet.live(id)?.metadata.uid), fleet.live("ConfigMap/front/web")?.data]).toEqual([
      uids,
      { mode: "a" },
    ]);
    expect(status.held.map(({ object }) => object)).toEqual([EXTRA, "ConfigMap/shop/o", WEB]);
  });

  test("one sync applies a long chain of dependencies", async () => {
    const names = Array.from({ length: 12 }, (_, index) => `n${index}`);
    const chain = names.map((name, index) =>
      kustomization(name, `./${name}`, {
        dependsOn: names
          .slice(0, index)
          .slice(-1)
          .map((each) => ({ name: each })),
      }),
    );
    const fleet = fleetInDirectory({
      ...FOLLOW,
      "site/all.yaml": chain,
      ...Object.fromEntries(names.map((name) => [`${name}/a.yaml`, configMap(name, "shop")])),
    });
    expect([(await fleet.sync()).status.state, fleet.live("ConfigMap/shop/n11")?.data]).toEqual([
      "synced",
      { mode: "a" },
    ]);
  });

  test("variables come from the target, a Secret's are never shown, and without their source nothing is written or pruned", async () => {
    const source = (HOST) => ({
      "default/Secret/flux-system/vars.yaml": {
        ...secret("vars", "flux-system"),
        stringData: {},
        data: { HOST: btoa(HOST) },
      },
    });
    const fleet = fleetInDirectory({
      ...flux({ postBuild: { substituteFrom: [{ kind: "Secret", name: "vars" }] } }),
      "app/web.yaml": configMap("web", "shop", { host: "a${HOST^^}" }),
      ...FOLLOW,
    });
    const missing = await fleet.sync();
    expect([missing.status.held, fleet.live(WEB), fleet.live(EXTRA)?.data]).toEqual([
      [{ object: WEB, reason: expect.stringContaining("No value is known for HOST") }],
      undefined,
      { mode: "a" },
    ]);
    writeFiles(fleet.directory, source("mark1"));
    const outputs = [await fleet.sync()];
    writeFiles(fleet.directory, source("mark2"));
    fleet.edit(WEB, (live) => Object.assign(live.data, { host: "mark3" }));
    outputs.push(await fleet.diff(), await fleet.sync());
    expect([outputs[1].stdout.includes("/data/host"), fleet.live(WEB).data]).toEqual([true, { host: "aMARK2" }]);
    expect(JSON.stringify(outputs) + git(fleet.origin, "log", "-p", "fleet-status")).not.toMatch(/mark\d/i);

    writeFiles(fleet.directory, { "default/Secret/flux-system/vars.yaml": null });
    const { status } = await fleet.change({ "app/extra.yaml": null });
    expect([status.held.map(({ object }) => object).sort(), fleet.live(WEB).data]).toEqual([
      [EXTRA, WEB],
      { host: "aMARK2" },
    ]);

    const retired = await fleet.change({ ...flux(), "app/web.yaml": configMap("web", "shop", { host: "plain" }) });
    expect([retired.stdout.includes("MARK2"), fleet.live(WEB).data]).toEqual([false, { host: "plain" }]);
  });

  test("a service account is never replaced by our own rights", async () => {
    const fleet = fleetInDirectory({ ...flux({ serviceAccountName: "tenant" }), ...FOLLOW });
    const { status } = await fleet.sync();
    expect([status.failed[0].reason, fleet.live(WEB)]).toEqual([
      expect.stringContaining("cannot impersonate"),
      undefined,
    ]);
  });
});
