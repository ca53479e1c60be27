// Rendering one chart. The real helm is the oracle.

import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readYamlFile } from "../../src/manifest/yaml-file.ts";
import { GENERATED_ANNOTATION } from "../../src/model/marks.ts";
import { VENDOR_LOCK } from "../../src/model/remote.ts";
import { prepareChart } from "../../src/renderers/helm/chart.ts";
import { readWorkingTree } from "../../src/source/working-tree.ts";
import {
  archiveOf,
  chartFiles,
  DEPLOYMENT,
  ECHO,
  helm,
  objectsInYaml,
  packaged,
  storeWith,
  under,
} from "../support/charts.ts";
import { serveForTest } from "../support/http-server.ts";
import { programs, scratch } from "../support/programs.ts";
import { writeFiles } from "../support/repo.ts";

const DECLARATION = { file: "app.yaml", line: 7, column: 3 };
const at = () => DECLARATION;
const REMOTE = { type: "chart", repository: "https://charts.example.com", name: "web", version: "1.0.0" };

const valuesFile = (file, more = {}) => ({ file, isInChart: false, isOptional: false, at, ...more });
const web = (files, metadata) => under("web", chartFiles("web", files, metadata));
const echoing = (name, metadata) => chartFiles(name, { "templates/echo.yaml": ECHO }, metadata);
const placeOf = ({ file, line }) => `${file}:${line}`;

async function prepareIn(folder, request = {}, program = programs.helm) {
  const defaults = { chart: { type: "folder", folder: "web" }, release: "shop", namespace: "store", at };
  const full = { ...defaults, values: [], parameters: [], apiVersions: [], includeCrds: true, ...request };
  return prepareChart(full, { snapshot: await readWorkingTree(folder) }, { helm: () => program && [program] });
}

async function render(files, request, program) {
  const job = await prepareIn(writeFiles(scratch(), files), request, program);
  const result = await job.run();
  return { ...job, ...result, objects: result.documents.map(({ value }) => value) };
}

describe.skipIf(!programs.helm)("a chart", () => {
  test("renders as helm does, with files, inline values, parameters, subcharts and CRDs", async () => {
    const dependencies = [
      { name: "cache", version: "1.0.0", alias: "sessions" },
      { name: "queue", version: "1.0.0", condition: "queue.enabled" },
      { name: "packed", version: "1.0.0" },
    ];
    const folder = writeFiles(scratch(), {
      ...web(
        {
          "values.yaml": { a: 1, b: 1, c: 1, gone: 1, queue: { enabled: false }, global: { site: "ams" } },
          "templates/echo.yaml": `${ECHO}  kube: {{ .Capabilities.KubeVersion }}\n  has: "{{ .Capabilities.APIVersions.Has "a.io/v1" }}"\n`,
          "templates/ignored.yaml": "{{ fail }}",
          ".helmignore": "ignored.yaml\n",
          "crds/a.yaml":
            "apiVersion: a.io/v1\nkind: A\nmetadata: {name: a}\n---\napiVersion: a.io/v1\nkind: A\nmetadata: {name: b}\n",
          ...under("charts/cache", echoing("cache")),
          ...under("charts/queue", echoing("queue")),
          "charts/packed-1.0.0.tgz": packaged(echoing("packed")),
        },
        { dependencies },
      ),
      "prod.yaml": "a: 2\nb: 2\ngone: null\n",
      "inline.yaml": "b: 3\nsessions: {size: 3}\n",
    });
    const [inline] = readYamlFile({ path: "inline.yaml", text: "b: 3\nsessions: {size: 3}\n" }).documents;
    const job = await prepareIn(folder, {
      values: [
        valuesFile("prod.yaml"),
        valuesFile("none.yaml", { isOptional: true }),
        { inline: inline.value, locate: at },
      ],
      parameters: [
        { name: "c", value: "4", isString: true, at },
        { name: "d", value: "x,y=z", isString: false, at },
      ],
      kubeVersion: "1.31.0",
      apiVersions: ["a.io/v1"],
    });
    const flags =
      "-n store --include-crds -f prod.yaml -f inline.yaml --set-string c=4 --set d=x\\,y=z --kube-version 1.31.0 -a a.io/v1";
    const expected = objectsInYaml(helm(["template", "shop", "web", ...flags.split(" ")], folder));
    const { documents, findings } = await job.run();
    expect(findings).toEqual([]);
    expect(expected).toHaveLength(5);
    expect(documents.map(({ value }) => value)).toEqual(expected);
    expect(job.inputs).toEqual(expect.arrayContaining(["prod.yaml", "web/charts/packed-1.0.0.tgz", "web/.helmignore"]));
  });

  test("may repeat a key, as helm allows", async () => {
    const { objects } = await render(
      web({ "templates/a.yaml": `${ECHO}  version: last\n`, "values.yaml": "a: 1\na: 2\n" }),
    );
    expect(objects[0].data).toEqual({ version: "last", values: '{"a":2}' });
  });

  test("keeps its install hooks as they are, and loses its other hooks", async () => {
    const hook = (name, occasion) =>
      `apiVersion: v1\nkind: Pod\nmetadata:\n  name: ${name}\n  annotations: {helm.sh/hook: "${occasion}"}\n`;
    const { objects, findings } = await render(
      web({
        "templates/a.yaml": hook("migrate", "pre-install,pre-upgrade"),
        "templates/b.yaml": hook("probe-{{ randAlpha 9 | lower }}", "test"),
        "templates/c.yaml": hook("clean", "pre-delete"),
        "templates/seed.yaml": hook("seed-{{ randAlpha 9 | lower }}", "post-install"),
      }),
    );
    expect(findings).toEqual([]);
    expect(objects.map(({ metadata }) => metadata)).toEqual([
      { name: "migrate", annotations: { "helm.sh/hook": "pre-install,pre-upgrade" } },
      { name: "shop-seed", annotations: { "helm.sh/hook": "post-install" } },
    ]);
  });

  test("without helm, the failure is provisional", async () => {
    const { findings, isProvisional } = await render(web({}), {}, null);
    expect(findings).toMatchObject([{ message: expect.stringContaining("helm is not installed") }]);
    expect(isProvisional).toBe(true);
  });

  describe("a finding points", () => {
    const FILES = {
      ...web({ "templates/web.yaml": DEPLOYMENT, "values.yaml": "replicas: 1\nresources: {}\n" }),
      "prod.yaml": "# production\ntag: v2.1\nresources:\n  limitz:\n    cpu: 1\n",
    };
    const CONTAINER = ["spec", "template", "spec", "containers", 0];

    test.each([
      ["at the chart's default", ["spec", "replicas"], undefined, "web/values.yaml:1"],
      ["at a value that is part of the field", [...CONTAINER, "image"], undefined, "prod.yaml:2"],
      ["at a key that the template copies", [...CONTAINER, "resources", "limitz"], "key", "prod.yaml:4"],
      ["at the template, for what it says itself", [...CONTAINER, "name"], undefined, "web/templates/web.yaml:15"],
    ])("%s", async (_, path, part, place) => {
      const { documents } = await render(FILES, { values: [valuesFile("prod.yaml")] });
      expect(placeOf(documents[0].locate(path, part))).toBe(place);
    });

    test.each([
      ['a: 1\nb: {{ required "give a host" .Values.host }}', "web/templates/a.yaml:2", /give a host/],
      ["a: 1\n\nb: {{ .Values.a.b }}", "web/templates/a.yaml:3", /nil pointer/],
      ["a: 1\nb: {{ nothing }}", "web/templates/a.yaml:2", /"nothing" not defined/],
      ['a: {{ include "helper" . }}', "web/templates/_helpers.tpl:2", /nil pointer/],
      ["a: b: c", "web/templates/a.yaml:1", /YAML parse error/],
    ])("at the template that fails: %j", async (text, place, message) => {
      const helpers = '{{ define "helper" }}\n{{ .Values.x.y }}{{ end }}';
      const { findings } = await render(web({ "templates/a.yaml": text, "templates/_helpers.tpl": helpers }));
      expect(findings.map(placeOf)).toEqual([place]);
      expect(findings[0]).toMatchObject({ message: expect.stringMatching(message), related: [DECLARATION] });
    });

    test.each([
      ["a: 1\nb: [\n", "prod.yaml:2"],
      ["- a\n", "prod.yaml:1"],
      [null, "app.yaml:7"],
    ])("at a values file that is %j", async (text, place) => {
      const files = { ...web({}), ...(text && { "prod.yaml": text }) };
      const { findings } = await render(files, { values: [valuesFile("prod.yaml")] });
      expect(findings.map(placeOf)).toEqual([place]);
    });
  });

  test("an error that quotes a value does not show it, if the chart makes Secrets", async () => {
    const template = 'kind: Secret\n{{ fail (printf "bad %s %s" .Values.dsn (b64enc .Values.dsn)) }}';
    const files = { ...web({ "templates/a.yaml": template }), "prod.yaml": "dsn: secret-marker" };
    const { findings } = await render(files, { values: [valuesFile("prod.yaml")] });
    expect(findings[0].message).toMatch(/bad \(hidden\) \(hidden\)$/);
  });

  test("an error keeps the words of its template, even if a value has them too", async () => {
    const template = 'kind: Secret\n{{ required "give a password" .Values.none }}';
    const { findings } = await render(web({ "templates/a.yaml": template, "values.yaml": "key: password" }));
    expect(findings[0].message).toMatch(/give a password$/);
  });

  describe("its values schema", () => {
    const SCHEMA = {
      required: ["host"],
      properties: { replicas: { $ref: "#/definitions/count" }, host: { pattern: "^(?i)[a-z.]+$" } },
      definitions: { count: { type: "integer", minimum: 1 } },
      $schema: "http://json-schema.org/draft-07/schema#",
    };
    const FILES = web(
      {
        "values.schema.json": JSON.stringify(SCHEMA),
        "values.yaml": "host: a\n",
        "templates/echo.yaml": ECHO,
        ...under("charts/cache", { ...echoing("cache"), "values.schema.json": JSON.stringify(SCHEMA) }),
      },
      { dependencies: [{ name: "cache", version: "1.0.0", alias: "sessions", condition: "sessions.enabled" }] },
    );

    test.each([
      ["sessions: {host: B}", []],
      ["sessions: {enabled: false}", []],
      ["sessions: {host: b}\nreplicas: two", [["prod.yaml:2", /replicas must be an integer/]]],
      ["sessions:\n  host: b\n  replicas: 0", [["prod.yaml:3", /sessions.replicas must be >= 1/]]],
      ["\nsessions: {}", [["prod.yaml:2", /sessions.host is required/]]],
      ["host: null\nsessions: {host: b}", [["app.yaml:7", /host is required/]]],
    ])("judges %j as helm does", async (text, expected) => {
      const files = { ...FILES, "prod.yaml": text };
      const { findings, objects } = await render(files, { values: [valuesFile("prod.yaml")] });
      expect(findings.map((found) => [placeOf(found), found.message])).toEqual(
        expected.map(([place, message]) => [place, expect.stringMatching(message)]),
      );
      const oracle = () =>
        helm(["template", "shop", "web", "-n", "store", "-f", "prod.yaml"], writeFiles(scratch(), files));
      if (expected.length > 0) expect(oracle).toThrow(/schema/);
      else expect(objects).toEqual(objectsInYaml(oracle()));
    });

    test("can be skipped", async () => {
      expect((await render(FILES, { skipSchema: true })).findings).toEqual([]);
    });

    test("is checked without the parts that it would download or read from the disk", async () => {
      const handler = vi.fn((_, response) => response.end("false"));
      const outside = join(writeFiles(scratch(), { "no.json": "false" }), "no.json");
      const properties = { a: { $ref: `${await serveForTest(handler)}/a.json` }, b: { $ref: `file://${outside}` } };
      const { findings, objects } = await render(
        web({
          "values.schema.json": JSON.stringify({ properties }),
          "values.yaml": "a: 1\nb: 1",
          "templates/a.yaml": ECHO,
        }),
      );
      expect(handler).not.toHaveBeenCalled();
      expect(objects).toHaveLength(1);
      expect(findings).toMatchObject([{ rule: "config/chart-schema", severity: "warning" }]);
    });

    test.each(["{", '{"$ref": "#"}', '{"$ref": "#/nowhere"}'])("gets a warning if it is %s", async (schema) => {
      const { findings } = await render(web({ "values.schema.json": schema }));
      expect(findings).toMatchObject([{ rule: "config/chart-schema", file: "web/values.schema.json" }]);
    });
  });

  describe("its random values", () => {
    const secret = (data) => `apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n${data}`;

    test.each([
      ["stringData:\n  user: me\n  password: {{ randAlphaNum 20 }}", ["/data/password"]],
      ['data:\n  tls.crt: {{ (genCA "a" 1).Cert | b64enc }}', ["/data/tls.crt"]],
      ["stringData:\n  at: {{ now | unixEpoch | quote }}", ["/data/at"]],
      ['stringData:\n  day: {{ now | date "2006-01-02" | quote }}', ["/data/day"]],
    ])("are marked, and named in a warning: %j", async (data, pointers) => {
      const { objects, findings } = await render(web({ "templates/a.yaml": secret(data) }));
      expect(JSON.parse(objects[0].metadata.annotations[GENERATED_ANNOTATION])).toEqual(pointers);
      expect(findings).toMatchObject([
        { rule: "config/chart-generated", severity: "warning", file: "web/templates/a.yaml" },
      ]);
    });

    test("are an error in a name", async () => {
      const { objects, findings } = await render(
        web({ "templates/a.yaml": secret("").replace("name: a", "name: {{ uuidv4 }}") }),
      );
      expect(objects).toEqual([]);
      expect(findings).toMatchObject([
        { line: 4, message: "metadata.name in web/templates/a.yaml differs at each rendering" },
      ]);
    });
  });

  describe("its dependencies", () => {
    const CACHE = { repository: "oci://registry.example.com/charts", name: "cache", version: "^1.0.0" };

    test("must be stored by vendor", async () => {
      const { findings, remotes, isMissing } = await render(web({}, { dependencies: [CACHE] }));
      expect(findings).toMatchObject([
        { file: "web/Chart.yaml", line: 6, fix: expect.stringContaining("fleetwright vendor") },
      ]);
      expect(remotes).toEqual([{ type: "chart", ...CACHE }]);
      expect(isMissing).toBe(false);
    });

    test("come from the store, in the version of Chart.lock", async () => {
      const pinned = { ...CACHE, version: "1.2.0" };
      const dependencies = [CACHE, { ...CACHE, alias: "second" }];
      const { objects, inputs } = await render({
        ...web({ "Chart.lock": { dependencies: [pinned] } }, { dependencies }),
        ...storeWith([pinned, packaged(echoing("cache", { version: "1.2.0" }))]),
      });
      expect(objects.map(({ metadata, data }) => `${metadata.name} ${data.version}`)).toEqual([
        "shop-cache 1.2.0",
        "shop-second 1.2.0",
      ]);
      expect(inputs).toContain(VENDOR_LOCK);
    });

    test("may be other folders of the repository", async () => {
      const dependencies = [{ name: "cache", version: "1.0.0", repository: "file://../lib/cache" }];
      const { objects, inputs } = await render({
        ...web({}, { dependencies }),
        ...under("lib/cache", echoing("cache")),
      });
      expect(objects).toMatchObject([{ metadata: { name: "shop-cache" } }]);
      expect(inputs).toContain("lib/cache/templates/echo.yaml");
    });

    test.each([
      ["file://.", /depends on itself/],
      ["@stable", /is no URL/],
      [undefined, /names no repository/],
    ])("are refused from %s", async (repository, message) => {
      const { findings } = await render(web({}, { dependencies: [{ name: "a", ...(repository && { repository }) }] }));
      expect(findings).toMatchObject([{ message: expect.stringMatching(message) }]);
    });
  });

  describe("from the store", () => {
    test("renders with a values file of its own, and points at its declaration", async () => {
      const archive = packaged({ ...echoing("web"), "small.yaml": { size: 1 } });
      const request = { chart: REMOTE, values: [valuesFile("small.yaml", { isInChart: true })] };
      const { documents } = await render(storeWith([REMOTE, archive]), request);
      expect(documents[0].value.data.values).toBe('{"size":1}');
      expect(documents[0].locate(["data", "version"])).toEqual(DECLARATION);
    });

    test.each([
      ["missing", () => ({}), /has not stored it/],
      ["altered", (store, path) => ({ ...store, [path]: "other" }), /digest differs/],
      ["under a broken lock file", (store) => ({ ...store, [VENDOR_LOCK]: "<<<<<<<" }), /cannot be checked/],
    ])("is an error if it is %s", async (_, change, message) => {
      const store = storeWith([REMOTE, Buffer.from("archive")]);
      const { findings, isMissing } = await render(change(store, Object.keys(store)[0]), { chart: REMOTE });
      expect(findings).toMatchObject([
        { ...DECLARATION, message: expect.stringMatching(message), fix: expect.stringContaining("vendor") },
      ]);
      expect(isMissing).toBe(true);
    });

    const METADATA = { name: "web/Chart.yaml", content: "name: web" };
    const sixtyMib = () => archiveOf([METADATA, { name: "web/a", content: Buffer.alloc(60 * 2 ** 20) }]);
    test.each([
      ["leaves its folder", () => archiveOf([{ name: "web/../../a" }]), /no path inside/],
      ["has an absolute path", () => archiveOf([{ name: "/tmp/a" }]), /no path inside/],
      ["has a symbolic link", () => archiveOf([{ name: "web/a", type: "symlink", linkname: "../../b" }]), /link/],
      ["has a hard link", () => archiveOf([{ name: "web/a", type: "link", linkname: "web/b" }]), /link/],
      ["has a file twice", () => archiveOf([METADATA, METADATA]), /twice/],
      ["is no archive", () => gzipSync("x".repeat(2000)), /no gzipped tar/],
      ["is too large", () => gzipSync(Buffer.alloc(101 * 2 ** 20)), /over 100 MiB/],
      [
        "is too large with the archives in it",
        async () => {
          const content = await sixtyMib();
          return archiveOf([METADATA, { name: "web/charts/a.tgz", content }, { name: "web/charts/b.tgz", content }]);
        },
        /over 100 MiB/,
      ],
    ])("is refused if it %s", async (_, archive, message) => {
      const { findings } = await render(storeWith([REMOTE, await archive()]), { chart: REMOTE });
      expect(findings).toMatchObject([{ rule: "config/chart", message: expect.stringMatching(message) }]);
    });
  });

  describe("reaches nothing outside the checkout", () => {
    const OUTSIDE = { "marker.yaml": "a: secret-marker", ...under("outside", echoing("secret-marker")) };
    const dependingOn = (repository) => web({}, { dependencies: [{ name: "a", repository }] });

    test.each([
      ["as its folder", () => [{}, { chart: { type: "folder", folder: "../outside" } }]],
      ["as a values file", () => [web({}), { values: [valuesFile("../marker.yaml")] }]],
      ["as a values file by its full path", (root) => [web({}), { values: [valuesFile(`${root}/marker.yaml`)] }]],
      [
        "as a values file of its own",
        () => [web({}), { values: [valuesFile("../../marker.yaml", { isInChart: true })] }],
      ],
      ["as a dependency", () => [dependingOn("file://../../outside")]],
      ["as a dependency by its full path", (root) => [dependingOn(`file://${root}/outside`)]],
      [
        "through the name of its release",
        (root) => [web({ "templates/a.yaml": ECHO }), { release: `--values=${root}/marker.yaml` }],
      ],
    ])("%s", async (_, attempt) => {
      const root = writeFiles(scratch(), { ...OUTSIDE, "repo/.keep": "" });
      const [files, request] = attempt(root);
      const result = await (await prepareIn(writeFiles(join(root, "repo"), files), request)).run();
      expect(result).toMatchObject({ documents: [], findings: [{ rule: "config/chart", severity: "error" }] });
      expect(JSON.stringify(result)).not.toContain("secret-marker");
    });

    test("through a link", async () => {
      const root = writeFiles(scratch(), { ...OUTSIDE, ...under("repo", web({ "templates/a.yaml": ECHO })) });
      symlinkSync("../../marker.yaml", join(root, "repo/web/values.yaml"));
      const result = await (await prepareIn(join(root, "repo"))).run();
      expect(result).toMatchObject({ documents: [], findings: [{ message: expect.stringContaining("leads out") }] });
    });

    test("through a template", async () => {
      const asks = `  dns: "{{ getHostByName "localhost" }}"\n  live: "{{ lookup "v1" "Secret" "" "" | len }}"\n  file: "{{ .Files.Get "../values-0.yaml" }}"\n`;
      const { objects } = await render(web({ "templates/a.yaml": ECHO + asks }), {
        values: [{ inline: { a: 1 }, locate: at }],
      });
      expect(objects[0].data).toMatchObject({ dns: "", live: "0", file: "" });
    });

    test("and helm gets none of our environment", async () => {
      vi.stubEnv("FLEETWRIGHT_GIT_TOKEN", "secret-marker");
      onTestFinished(() => vi.unstubAllEnvs());
      const folder = scratch();
      writeFiles(folder, { helm: `#!/bin/sh\nexport -p > ${folder}/seen\n` });
      chmodSync(join(folder, "helm"), 0o700);
      await render(web({}), {}, join(folder, "helm"));
      const seen = readFileSync(join(folder, "seen"), "utf8");
      expect(seen).toMatch(/HOME=.*fleetwright-/);
      expect(seen).not.toContain("secret-marker");
    });
  });
});
