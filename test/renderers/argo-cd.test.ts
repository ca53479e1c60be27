// Follows Argo CD's Applications and ApplicationSets. There is no oracle for it, so the cases rest on its documentation.

import { describe, expect, test } from "vitest";
import { application, followed, IN_CLUSTER, URL } from "../support/entry-points.ts";
import { annotated, configMap, custom, deployment, namespace, settings } from "../support/objects.ts";
import { programs } from "../support/programs.ts";

const APP = "Application.argoproj.io/argocd/app";
const maps = (...names) => names.map((name) => `ConfigMap/shop/${name}`);
const withApp = (source, files, spec) => ({ "argocd/app.yaml": application("app", source, spec), ...files });
const WEB = { "app/web.yaml": configMap("web") };

describe.runIf(programs.kustomize)("Argo CD", () => {
  const FOLDER = {
    "app/a.yaml": configMap("a"),
    "app/b.json": JSON.stringify(configMap("b")),
    "app/sub/c.yml": configMap("c"),
    "app/skipped.yaml": `# +argocd:skip-file-rendering\n${JSON.stringify(configMap("skipped"))}`,
    "app/values.yaml": "a: [",
  };
  test.each([
    ["is not entered deeper", undefined, maps("a", "b")],
    ["unless asked", { recurse: true }, maps("a", "b", "c")],
    ["a star crosses slashes", { recurse: true, include: "*.yml" }, maps("c")],
    ["exclude beats include", { recurse: true, include: "{*.yml,a.yaml}", exclude: "sub/*" }, maps("a")],
  ])("a directory: %s", async (_, directory, ids) => {
    const result = await followed(withApp({ path: "app", ...(directory && { directory }) }, FOLDER));
    expect(result.ids()).toEqual(ids);
    expect(result.problems).toEqual([]);
  });

  test("the destination's namespace fills only an empty one, and is created once if that is asked", async () => {
    const creating = { syncPolicy: { syncOptions: ["CreateNamespace=true"] } };
    const files = {
      ...withApp("app", { "app/all.yaml": [configMap("a"), configMap("b", "own"), namespace("other")] }, creating),
      "argocd/second.yaml": application("second", "second", creating),
      "second/c.yaml": configMap("c"),
    };
    const result = await followed(files);
    expect(result.ids()).toEqual(["ConfigMap/own/b", ...maps("a", "c"), "Namespace/other", "Namespace/shop"]);
    expect(result.problems).toEqual([]);
    const written = await followed({ ...files, "second/ns.yaml": namespace("shop") });
    expect(written.objects()["Namespace/shop"]).toEqual(namespace("shop"));
    expect(written.problems).toEqual([]);
  });

  test("kustomize options edit the kustomization", async () => {
    const kustomize = {
      namePrefix: "a-",
      images: ["images.example.com/web=mirror.example.com:5000/web:7"],
      replicas: [{ name: "web", count: "4" }],
      commonLabels: { team: "red" },
    };
    const files = { "app/kustomization.yaml": { resources: ["web.yaml"] }, "app/web.yaml": deployment("web") };
    expect(
      (await followed(withApp({ path: "app", kustomize }, files))).objects()["Deployment.apps/shop/a-web"].spec,
    ).toMatchObject({
      replicas: 4,
      selector: { matchLabels: { team: "red" } },
      template: { spec: { containers: [{ image: "mirror.example.com:5000/web:7" }] } },
    });
  });

  test("of several sources, a later one wins", async () => {
    const sources = ["app", "later"].map((path) => ({ repoURL: URL, path }));
    const files = {
      ...WEB,
      "app/a.yaml": configMap("a"),
      "later/web.yaml": configMap("web", "shop", { mode: "later" }),
    };
    const result = await followed(withApp(undefined, files, { sources }));
    expect(result.ids()).toEqual(maps("a", "web"));
    expect(result.objects()["ConfigMap/shop/web"].data).toEqual({ mode: "later" });
    expect(result.problems).toEqual([]);
  });

  describe.runIf(programs.helm)("a chart", () => {
    const CHART = {
      "chart/Chart.yaml": { apiVersion: "v2", name: "c", version: "1.0.0" },
      "chart/values.yaml": { a: "chart", b: "chart", c: "chart", d: "chart" },
      "chart/templates/map.yaml":
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata: {{ toJson .Values }}\n",
      "envs/prod.yaml": { b: "file", c: "file", d: "file" },
    };
    const helm = { valuesObject: { c: "inline", d: "inline" }, parameters: [{ name: "d", value: "parameter" }] };
    const DATA = { a: "chart", b: "file", c: "inline", d: "parameter" };

    test.each([
      ["beside it", [{ repoURL: URL, path: "chart", helm: { ...helm, valueFiles: ["../envs/prod.yaml"] } }]],
      [
        "of another source",
        [
          { repoURL: URL, path: "chart", helm: { ...helm, valueFiles: ["$v/envs/prod.yaml"] } },
          { repoURL: URL, ref: "v" },
        ],
      ],
    ])("is named after the Application, with a values file %s", async (_, sources) => {
      const result = await followed(withApp(undefined, CHART, { sources }));
      expect(result.objects()["ConfigMap/shop/app"].data).toEqual(DATA);
      expect(result.problems).toEqual([]);
    });

    test("a wrong value is found at its line", async () => {
      const files = withApp(
        { path: "chart", helm: { valueFiles: ["/envs/prod.yaml"] } },
        { ...CHART, "envs/prod.yaml": "a: x\nb: 7\n" },
      );
      expect((await followed(files)).problems).toEqual([
        expect.stringMatching(/^envs\/prod.yaml:2 schema\/type .*\(in Application argocd\/app\)$/),
      ]);
    });
  });

  test.each([
    ["another repository", { repoURL: "https://git.example.com/other.git", path: "none" }, undefined],
    ["another revision", { path: "app", targetRevision: "v1" }, "it reads the revision v1"],
    ["a plugin", { path: "app", plugin: { name: "x" } }, "a plugin renders it"],
    ["jsonnet", "program", "it uses jsonnet"],
    [
      "a chart that is not stored",
      { repoURL: "https://charts.example.com", chart: "c", targetRevision: "1.0.0" },
      "its chart is not in this repository",
    ],
  ])("an Application with %s stays a plain object", async (_, source, warning) => {
    const files = { ...WEB, "argocd/ours.yaml": application("ours", "app"), "program/main.jsonnet": "{}" };
    const result = await followed(withApp(source, files));
    expect(result.ids()).toEqual([APP, ...maps("web")]);
    expect(result.problems).toEqual(warning ? [expect.stringContaining(warning)] : []);
  });

  test("once a URL is known to be ours, a missing path is an error, however the URL is written", async () => {
    const files = withApp(
      { repoURL: "git@git.example.com:ops/fleet", path: "ap" },
      { ...WEB, "argocd/z.yaml": application("z", "app") },
    );
    expect((await followed(files)).findings).toMatchObject([
      { rule: "follow/broken", file: "argocd/app.yaml", fix: 'Did you mean "app"?' },
    ]);
  });

  test("spec.repository and spec.branch decide where they are given", async () => {
    const files = withApp({ path: "app", targetRevision: "prod" }, WEB);
    const idsWith = async (spec) =>
      (await followed({ ...files, ...settings({ targets: [{ name: "x", follow: ["argocd"] }], ...spec }) })).ids();
    expect(await idsWith({ branch: "prod" })).toEqual(maps("web"));
    expect(await idsWith({ branch: "prod", repository: ["https://git.example.com/other"] })).toEqual([APP]);
  });

  test("an app of apps that holds itself is one root, and its children are followed from it", async () => {
    const files = { ...withApp("app", WEB), "argocd/root.yaml": application("root", "argocd") };
    for (const own of [{}, settings({ targets: [{ name: "default", follow: ["argocd"] }] })]) {
      const result = await followed({ ...files, ...own });
      const [{ children }] = result.targets.get("default").followed.trails;
      expect(result.ids()).toEqual(maps("web"));
      expect(result.problems).toEqual([]);
      expect(children).toMatchObject([
        { label: "Application argocd/root", children: [{ label: "Application argocd/app" }] },
      ]);
    }
  });

  test("a root is found although a child's folder has its file, and a template is none", async () => {
    const result = await followed({
      "argocd/root.yaml": application("root", "argocd/apps"),
      "argocd/kustomization.yaml": { resources: ["web.yaml"] },
      "argocd/web.yaml": configMap("web"),
      "argocd/apps/kustomization.yaml": { resources: ["self.yaml", "a.yaml"] },
      "argocd/apps/self.yaml": application("self", "argocd"),
      "argocd/apps/a.yaml": configMap("a"),
      "terraform/root.yaml": application("${name}", "argocd"),
    });
    expect(result.fleet.targets[0].follow).toEqual(["argocd/root.yaml"]);
    expect(result.ids()).toEqual(maps("a", "web"));
    expect(result.problems).toEqual([]);
  });

  test("a second URL that passes for ours gets a warning", async () => {
    const other = application("z", { repoURL: "https://git.example.com/other", path: "deploy" });
    const { problems } = await followed(
      withApp("app", { ...WEB, "argocd/z.yaml": other, "deploy/a.yaml": configMap("a") }),
    );
    expect(problems).toEqual([expect.stringMatching(/^argocd\/z.yaml:\d+ follow\/doubtful-source/)]);
  });

  test("roots that define the same objects are separate clusters, and others share one", async () => {
    const app = application("app", "app");
    expect((await followed({ ...WEB, "envs/a/app.yaml": app, "envs/b/app.yaml": app })).names).toEqual(["a", "b"]);
    const other = { "b/app.yaml": application("b", "second"), "second/c.yaml": configMap("c") };
    expect((await followed({ ...WEB, "a/app.yaml": app, ...other })).names).toEqual(["default"]);
  });

  test("another destination is another target, which the settings can take up", async () => {
    const files = withApp("app", WEB, { destination: { name: "edge", namespace: "shop" } });
    const found = await followed(files);
    expect(found.names).toEqual(["default", "default.edge"]);
    expect(found.ids("default")).toEqual([]);
    expect(found.ids("default.edge")).toEqual(maps("web"));
    const targets = [
      { name: "hub", follow: ["argocd"] },
      { name: "edge", follow: ["argocd"], destination: "edge", context: "edge" },
    ];
    const declared = await followed({ ...files, ...settings({ targets }) });
    expect(declared.names).toEqual(["hub", "edge"]);
    expect(declared.ids("edge")).toEqual(maps("web"));
    expect(declared.problems).toEqual([]);
    const misspelt = await followed({ ...files, ...settings({ targets: [{ ...targets[1], destination: "egde" }] }) });
    expect(misspelt.findings).toMatchObject([{ rule: "config/empty-path", fix: "They name these clusters: edge." }]);
  });

  test("a hook with generateName is named after its content, and a hook for other occasions is not applied", async () => {
    const hook = (occasion, mode) => ({
      ...configMap("", undefined, { mode }),
      metadata: { generateName: "run-", annotations: { "argocd.argoproj.io/hook": occasion } },
    });
    const onFailure = annotated(configMap("alarm"), { "argocd.argoproj.io/hook": "SyncFail" });
    const idsFor = async (mode) =>
      (await followed(withApp("app", { "app/hooks.yaml": [hook("PreSync", mode), onFailure] }))).ids();
    const [first, again, changed] = [await idsFor("a"), await idsFor("a"), await idsFor("b")];
    expect(first).toEqual([expect.stringMatching(/^ConfigMap\/shop\/run-\w{8}$/)]);
    expect(again).toEqual(first);
    expect(changed).not.toEqual(first);
  });

  describe("an ApplicationSet", () => {
    const APPS = {
      "apps/Red_1/a.yaml": configMap("a"),
      "apps/blue/a.yaml": configMap("a"),
      "apps/old/a.yaml": configMap("a"),
      "apps/.hidden/a.yaml": configMap("a"),
    };
    const git = {
      repoURL: URL,
      revision: "HEAD",
      directories: [{ path: "apps/old", exclude: true }, { path: "apps/*" }],
    };
    const set = (generator, [name, path], spec = {}) => ({
      ...APPS,
      "set.yaml": custom("argoproj.io/v1alpha1", "ApplicationSet", ["set", "argocd"], {
        generators: [generator],
        template: {
          metadata: { name },
          spec: application("", path, { destination: { server: IN_CLUSTER, namespace: name } }).spec,
        },
        ...spec,
      }),
      "other.yaml": application("other", "apps/old"),
    });
    const GO = { goTemplate: true };
    const BOTH = ["ConfigMap/blue/a", "ConfigMap/red-1/a", "ConfigMap/shop/a"];
    const list = {
      elements: [
        { team: "blue", values: { at: "apps/blue" } },
        { team: "red-1", values: { at: "apps/Red_1" } },
      ],
    };

    test.each([
      ["folders", set({ git }, ["{{path.basenameNormalized}}", "{{path[0]}}/{{ path.basename }}"])],
      [
        "folders and Go templates",
        set({ git }, ["{{.path.basenameNormalized}}", "apps/ {{- index .path.segments 1 }}"], GO),
      ],
      ["a list", set({ list }, ["{{team}}", "{{values.at}}"])],
      ["a list and Go templates", set({ list }, ["{{.team}}", '{{index .values "at"}}'], GO)],
    ])("with %s", async (_, files) => {
      const result = await followed(files);
      expect(result.ids()).toEqual(BOTH);
      expect(result.problems).toEqual([]);
    });

    test.each([
      ["it uses the clusters generator", set({ clusters: {} }, ["{{name}}", "apps/blue"])],
      [
        "its git generator has files",
        set({ git: { repoURL: URL, revision: "HEAD", files: [{ path: "a.json" }] } }, ["a", "apps/blue"]),
      ],
      [
        "its template has {{ .team | upper }}, which is not evaluated",
        set({ list }, ["{{ .team | upper }}", "apps/blue"], GO),
      ],
      ["its template has {{taem}}", set({ list }, ["{{taem}}", "apps/blue"])],
    ])("is left whole if %s", async (because, files) => {
      const result = await followed(files);
      expect(result.ids()).toEqual(["ApplicationSet.argoproj.io/argocd/set", ...maps("a")]);
      expect(result.problems).toEqual([expect.stringContaining(because)]);
    });
  });
});
