// Follows Flux's Kustomizations: roots, sources, artifacts, variables and other clusters.

import { describe, expect, test } from "vitest";
import { withMembers } from "../../src/desired/units.ts";
import { allTrails } from "../../src/model/entry-point.ts";
import { bootstrap, followed, gitRepository, kustomization, URL } from "../support/entry-points.ts";
import { annotated, configMap, custom, deployment, namespace, secret, settings } from "../support/objects.ts";
import { programs } from "../support/programs.ts";
import { textOf } from "../support/repo.ts";
import { ageKey } from "../support/sops.ts";

const WEB = "ConfigMap/shop/web";
const APP = "Kustomization.kustomize.toolkit.fluxcd.io/flux-system/app";
const withApp = (spec, files = {}) => ({
  ...bootstrap("site"),
  "site/app.yaml": kustomization("app", "./app", spec),
  "app/web.yaml": configMap("web", "shop"),
  ...files,
});
const from = (name, kind = "GitRepository") => ({ sourceRef: { kind, name } });
const leftIn = ({ targets }) =>
  allTrails(targets.get("site").followed.trails).flatMap(({ leftBecause }) => leftBecause ?? []);

describe.runIf(programs.kustomize)("Flux", () => {
  describe("roots", () => {
    const app = (path = "./app") => kustomization("app", path);
    const APP_FILES = { "app/web.yaml": configMap("web", "shop") };

    test.each([
      ["two bootstraps", { ...bootstrap("clusters/a"), ...bootstrap("clusters/b") }, ["a", "b"]],
      [
        "an empty placeholder",
        { "c/a/flux-system/gotk-sync.yaml": "", "c/a/x/app.yaml": app(), "c/a/y/b.yaml": kustomization("b", "./app") },
        ["a"],
      ],
      ["a sibling that is not bootstrapped yet", { ...bootstrap("c/a"), "c/b/app.yaml": app() }, ["a", "b"]],
      ["a skeleton elsewhere", { ...bootstrap("c/a"), "skeleton/new/app.yaml": app() }, ["a"]],
      ["no bootstrap", { "flux/main/all.yaml": kustomization("all", "./apps"), "apps/web/ks.yaml": app() }, ["main"]],
      [
        "an entry point that its folder has switched off",
        {
          "flux/all.yaml": kustomization("all", "./apps"),
          "apps/kustomization.yaml": { resources: ["../app/web.yaml"] },
          "apps/off/ks.yaml": app(),
        },
        ["flux"],
      ],
      [
        "overlays on one base",
        {
          "c/base/app.yaml": app(),
          "c/base/kustomization.yaml": { resources: ["app.yaml"] },
          "c/a/kustomization.yaml": { resources: ["../base"] },
          "c/b/kustomization.yaml": { resources: ["../base"] },
        },
        ["a", "b"],
      ],
      ["a dump that cannot be read", { "c/a/app.yaml": app(), "dump.yaml": `${textOf(app())}${textOf(app())}` }, ["a"]],
      ["equal folder names", { ...bootstrap("east/prod"), ...bootstrap("west/prod") }, ["east-prod", "west-prod"]],
    ])("%s", async (_, files, names) => {
      const result = await followed({ ...APP_FILES, ...files });
      expect(result.names).toEqual(names);
      expect(result.problems).toEqual([]);
    });

    test("a root that cannot be read is an error, and not a cluster less", async () => {
      const { names, problems } = await followed({
        ...APP_FILES,
        "site/app.yaml": "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n a: [",
      });
      expect(names).toEqual(["site"]);
      expect(problems).toEqual([expect.stringMatching(/^site\/app.yaml:3 syntax\/yaml/)]);
    });

    test("what is followed is not applied itself, and what no entry point reaches is not read", async () => {
      const result = await followed(
        withApp({}, { "other/broken.yaml": "a: [", "other/web.yaml": configMap("web", "shop") }),
      );
      expect(result.ids()).toEqual([WEB]);
      expect(result.problems).toEqual([]);
    });

    test("a target may have paths too, and reads no file twice", async () => {
      const files = withApp({ targetNamespace: "front" }, { "more/a.yaml": configMap("a", "shop") });
      const result = await followed({
        ...files,
        ...settings({ targets: [{ name: "x", follow: ["site"], paths: ["."] }] }),
      });
      expect(result.ids()).toEqual(["ConfigMap/front/web", "ConfigMap/shop/a"]);
      expect(result.problems).toEqual([]);
    });

    test("a parent's patch reaches its children, which are found in the output", async () => {
      const patch = {
        target: { kind: "Kustomization" },
        patch: '[{"op": "add", "path": "/spec/targetNamespace", "value": "${TEAM}"}]',
      };
      const result = await followed({
        ...withApp({ path: "./children", patches: [patch], postBuild: { substitute: { TEAM: "red" } } }),
        "children/child.yaml": kustomization("child", "./app"),
      });
      expect(result.ids()).toEqual(["ConfigMap/red/web"]);
      expect(result.problems).toEqual([]);
    });
  });

  describe("sources", () => {
    const OTHER = "https://git.example.com/other.git";
    test.each([
      ["the same URL in another spelling", gitRepository("s", "ssh://git@git.example.com:2222/ops/fleet"), undefined],
      [
        "another URL, although the path exists here",
        gitRepository("s", OTHER),
        `its source GitRepository flux-system/s is ${OTHER}`,
      ],
      ["another branch", gitRepository("s", URL, { ref: { branch: "next" } }), "reads next, and not this branch"],
      ["a tag", gitRepository("s", URL, { ref: { tag: "v1" } }), "reads v1"],
      ["a source that git lacks, whose path exists here", namespace("x"), undefined],
    ])("%s", async (_, source, because) => {
      const result = await followed(withApp(from("s"), { "site/source.yaml": source }));
      const isOurs = because === undefined;
      expect(result.ids().includes(WEB)).toBe(isOurs);
      expect(result.ids().includes(APP)).toBe(!isOurs);
      expect(leftIn(result)).toEqual(isOurs ? [] : [expect.stringContaining(because)]);
      // Only another revision of this very repository gets a warning.
      expect(result.problems).toEqual(because?.startsWith("reads") ? [expect.stringContaining("follow/left")] : []);
    });

    test("a URL's credentials are not repeated", async () => {
      const result = await followed(
        withApp(from("s"), { "site/s.yaml": gitRepository("s", "https://a:marker@git.example.com/b") }),
      );
      expect(leftIn(result)).toEqual([expect.stringContaining("is https://git.example.com/b")]);
    });

    test("spec.repository names further URLs", async () => {
      const files = withApp(from("s"), {
        "site/source.yaml": gitRepository("s", OTHER),
        ...settings({ repository: [OTHER] }),
      });
      expect((await followed(files)).ids()).toContain(WEB);
    });

    test("ignore rules can bring back a folder inside an ignored one", async () => {
      const result = await followed({
        ...withApp(
          { path: "./a/b" },
          { "a/b/web.yaml": configMap("web", "shop"), "a/b/notes.yaml": "a: b", "a/b/.sops.yaml": "a: b" },
        ),
        ...bootstrap("site", { ignore: "/*\n!/site\n!/a/b/web.yaml\n" }),
      });
      expect(result.ids()).toEqual([WEB]);
      expect(result.problems).toEqual([]);
    });

    const generator = (...copy) =>
      custom("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", ["all", "flux-system"], {
        sources: [{ alias: "repo", kind: "GitRepository", name: "flux-system" }],
        artifacts: [{ name: "made", copy }],
      });
    test.each([
      ["the contents of a folder", "./to", { from: "@repo/app/**", to: "@artifact/to/" }, 2],
      ["a folder", "./to/app", { from: "@repo/app", to: "@artifact/to/" }, 2],
      ["a file under a new name", "./to", { from: "@repo/app/web.yaml", to: "@artifact/to/x.yaml" }, 1],
      ["all but some files", "./", { from: "@repo/app/**", to: "@artifact/", exclude: ["b.yaml"] }, 1],
    ])("an artifact with %s", async (...[, path, copy, count]) => {
      const files = { "site/made.yaml": generator(copy), "app/b.yaml": configMap("b", "shop", { "a b": "c" }) };
      const result = await followed(withApp({ path, ...from("made", "ExternalArtifact") }, files));
      expect(result.ids().filter((id) => id.startsWith("ConfigMap"))).toHaveLength(count);
      expect(result.findings.map(({ file }) => file)).toEqual(count === 2 ? ["app/b.yaml"] : []);
    });
  });

  describe("variables", () => {
    const using = (text) => ({ "app/web.yaml": configMap("web", "shop", { mode: text }) });
    const sources = (...names) => names.map((name) => ({ kind: name === "private" ? "Secret" : "ConfigMap", name }));
    const SOURCES = {
      "site/vars.yaml": [
        configMap("one", "flux-system", { A: "one", B: "one" }),
        configMap("two", "flux-system", { B: "t\nwo", C: "two" }),
      ],
    };

    test.each([
      [
        "later sources win, and inline values over all",
        { substituteFrom: sources("one", "two"), substitute: { C: "own" } },
        "${A} ${B} ${C}",
        "one two own",
      ],
      ["without any variable, not even defaults", {}, "${A:=x}", "${A:=x}"],
      ["unless that is asked for", { substituteStrategy: "Always" }, "${A:=x}", "x"],
      [
        "a value that git lacks stays as it is",
        { substituteFrom: sources("one", "private") },
        "${A} ${X:=d}",
        "one ${X:=d}",
      ],
    ])("%s", async (...[, postBuild, text, expected]) => {
      const result = await followed(withApp({ postBuild }, { ...SOURCES, ...using(text) }));
      expect(result.objects()[WEB].data.mode).toEqual(expected);
      expect(result.problems).toEqual([]);
    });

    test("a source may come from an entry point that is reached later", async () => {
      const result = await followed({
        ...withApp({ postBuild: { substituteFrom: sources("one") } }, using("${A}")),
        "site/z.yaml": kustomization("z", "./z"),
        "z/deeper.yaml": kustomization("deeper", "./vars"),
        "vars/one.yaml": SOURCES["site/vars.yaml"],
      });
      expect(result.objects()[WEB].data.mode).toBe("one");
    });

    test("nothing is said of an unknown value, in a child either, and a misspelt key beside it is still found", async () => {
      const web = deployment(
        "${NAME}",
        "${NS}",
        { imagePullPolicy: "${POLICY}" },
        { replicas: "${N}", pasued: "${P}" },
      );
      const result = await followed({
        ...withApp({ postBuild: { substituteFrom: sources("private") } }),
        "app/web.yaml": [web, kustomization("child", "./child", { postBuild: { substitute: { M: "${N}" } } })],
        "child/web.yaml": deployment("web", "shop", {}, { replicas: "${M}" }),
      });
      expect(result.problems).toEqual([expect.stringMatching(/^app\/web.yaml:\d+ schema\/unknown-field .*pasued/)]);
    });

    test("an unset variable is an error at its line, unless the rule is lowered or the object is exempt", async () => {
      const files = withApp({ postBuild: { substitute: { A: "a" } } }, using("x${B}"));
      expect((await followed(files)).problems).toEqual([
        "app/web.yaml:7 flux/unset-variable the variable B is not set (in Kustomization flux-system/app)",
      ]);
      const lowered = await followed({ ...files, ...settings({ rules: { "flux/unset-variable": "off" } }) });
      expect(lowered.problems).toEqual([]);
      expect(lowered.objects()[WEB].data.mode).toBe("x");
      const exempt = annotated(files["app/web.yaml"], { "kustomize.toolkit.fluxcd.io/substitute": "disabled" });
      expect((await followed({ ...files, "app/web.yaml": exempt })).problems).toEqual([]);
    });

    test("a Secret's value is in no finding, however it is transformed", async () => {
      const result = await followed({
        ...withApp({ postBuild: { substituteFrom: sources("private") } }),
        "site/private.yaml": secret("private", "flux-system", { X: "marker" }),
        "app/web.yaml": deployment("web", "shop", { imagePullPolicy: "a${X^^}" }, { replicas: "${X}" }),
      });
      expect(result.findings.length).toBeGreaterThan(0);
      expect(JSON.stringify(result.findings)).not.toMatch(/marker/i);
    });

    test("a Secret's value stays secret in what a child adds to its objects", async () => {
      const result = await followed({
        ...withApp({ path: "./children", postBuild: { substituteFrom: sources("private") } }),
        "site/private.yaml": secret("private", "flux-system", { X: "abc" }),
        "children/child.yaml": kustomization("child", "./app", { commonMetadata: { annotations: { dsn: "x${X}" } } }),
      });
      expect(withMembers(result.targets.get("site").units()).desired.get(WEB).encryptedFields).toEqual([
        "/metadata/annotations/dsn",
      ]);
    });

    test.runIf(programs.sops)("an encrypted value is unknown without its key", async () => {
      const result = await followed({
        ...withApp({ postBuild: { substituteFrom: sources("private") } }),
        "site/private.yaml": ageKey().encrypt(secret("private", "flux-system", { N: "3" })),
        "app/web.yaml": deployment("web", "shop", { workingDir: "${TYPO}" }, { replicas: "${N}" }),
      });
      expect(result.findings.map(({ message }) => message)).toEqual([expect.stringContaining("TYPO is not set")]);
    });
  });

  const PATCH = { target: { kind: "Deployment" }, patch: "- op: add\n  path: /spec/replicas\n  value: many\n" };
  const dependingOn = (name) => ({ dependsOn: [{ name }] });
  test.each([
    [
      "a misspelt path",
      { path: "./apps" },
      {},
      /^site\/app.yaml:\d+ follow\/broken the folder ".\/apps" does not exist/,
    ],
    [
      "a values file in a scanned folder",
      {},
      { "app/values.yaml": "a: b" },
      /^app\/values.yaml:1 follow\/broken .* has no kind \(in Kustomization flux-system\/app\)$/,
    ],
    [
      "a patch's value",
      { patches: [PATCH] },
      { "app/web.yaml": deployment("web", "shop") },
      /^site\/app.yaml:\d+ schema\/type .*replicas/,
    ],
    [
      "a missing component",
      { components: ["../none"] },
      {},
      /^site\/app.yaml:\d+ config\/kustomization "..\/none" is no file/,
    ],
    [
      "a component outside the repository",
      { components: ["../../etc"] },
      {},
      /config\/kustomization .* outside the repository/,
    ],
    [
      "a broken expression",
      { postBuild: { substitute: { A: "a" } } },
      { "app/web.yaml": configMap("web", "shop", { a: "${a.b}" }) },
      /^app\/web.yaml:7 flux\/bad-substitution/,
    ],
    [
      "an image on which Flux's versions differ",
      { images: [{ name: "web", newTag: "2" }] },
      { "app/kustomization.yaml": { resources: ["web.yaml"], images: [{ name: "web", newName: "mirror" }] } },
      /^site\/app.yaml:\d+ flux\/partial-image this drops the name/,
    ],
    ["a misspelt dependency", dependingOn("aap"), {}, /^site\/app.yaml:\d+ follow\/unknown-dependency/],
    ["a dependency on itself", dependingOn("app"), {}, /follow\/dependency-cycle/],
    [
      "an expression for health",
      { healthCheckExprs: [{ apiVersion: "a/v1", kind: "A", current: "true" }] },
      {},
      /follow\/ignored-field healthCheckExprs/,
    ],
    [
      "two entry points that disagree on an object",
      {},
      { "site/b.yaml": kustomization("b", "./b"), "b/web.yaml": configMap("web", "shop", { mode: "b" }) },
      /defined twice: here and in app\/web.yaml for Kustomization flux-system\/app, and the two differ in data.mode \(in Kustomization flux-system\/b\)/,
    ],
  ])("%s is named", async (...[, spec, files, problem]) => {
    expect((await followed(withApp(spec, files))).problems).toEqual([expect.stringMatching(problem)]);
  });

  test("entry points that nest without end are refused", async () => {
    const again = kustomization("a${P}", "./app", { postBuild: { substitute: { P: "a${P}" } } });
    const { problems } = await followed(withApp({ postBuild: { substitute: { P: "a" } } }, { "app/web.yaml": again }));
    expect(problems).toEqual([expect.stringContaining("nested more than 16 deep")]);
  });

  test("two entry points may hold the very same object", async () => {
    const result = await followed(withApp({}, { "site/b.yaml": kustomization("b", "./app") }));
    expect(result.ids()).toEqual([WEB]);
    expect(result.problems).toEqual([]);
  });

  test.runIf(programs.sops)("a generator's encrypted file leaves the entry point to Flux", async () => {
    const result = await followed(
      withApp(
        { decryption: { provider: "sops" } },
        {
          "app/kustomization.yaml": { secretGenerator: [{ name: "s", files: ["values.yaml"] }] },
          "app/values.yaml": ageKey().encrypt({ data: "x" }),
        },
      ),
    );
    expect(result.ids()).toEqual([APP]);
    expect(result.problems).toEqual([expect.stringMatching(/follow\/left .* encrypted as a whole$/)]);
  });

  test("kubeConfig makes a target of its own, whose errors do not stop the hub", async () => {
    const files = withApp(
      { kubeConfig: { secretRef: { name: "edge-kubeconfig" } } },
      { "app/b.yaml": configMap("b", "shop", { "a b": "" }) },
    );
    const result = await followed(files);
    expect(result.names).toEqual(["site", "site.flux-system.edge"]);
    expect(result.ids("site")).toEqual([]);
    expect(result.ids("site.flux-system.edge")).toEqual(["ConfigMap/shop/b", WEB]);
    expect(result.targets.get("site").findings).toEqual([]);
    expect(result.findings.length).toBe(1);
    expect(result.fleet.targets.length).toBe(1);
  });
});
