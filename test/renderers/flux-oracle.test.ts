// Compares our reading of Flux with the flux program, on seeded random inputs.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BadExpression, envsubst } from "../../src/lib/envsubst.ts";
import { idOf } from "../../src/lib/kube/object.ts";
import { readYaml } from "../../src/manifest/yaml.ts";
import { followed, kustomization } from "../support/entry-points.ts";
import { configMap, custom, deployment } from "../support/objects.ts";
import { programs, scratch } from "../support/programs.ts";
import { writeFiles } from "../support/repo.ts";

const ROUNDS = Number(process.env.FLUX_ROUNDS ?? 1);
const flux = (args, options) => spawnSync(programs.flux, args, { encoding: "utf8", ...options });
const joined = (pieces, maxLength) => fc.array(fc.constantFrom(...pieces), { maxLength }).map((each) => each.join(""));

describe.runIf(programs.flux && programs.kustomize)("beside the flux program", () => {
  describe("envsubst", () => {
    const VALUES = { A: "abc", B: "a/b.c/Ab", E: "", N: "2", S: "x y*" };
    const OPERATORS = [
      "",
      ":=",
      ":-",
      ":+",
      ":?",
      "=",
      "^",
      "^^",
      ",",
      ",,",
      ":",
      "/",
      "//",
      "/#",
      "/%",
      "#",
      "##",
      "%",
      "%%",
      "-",
      ".",
    ];
    const PIECES = [
      "a",
      "b",
      "c",
      "1",
      "/",
      "*",
      "?",
      ".",
      ":",
      "[a-b]",
      "[^a]",
      "\\/",
      "$$",
      "$",
      " ",
      "${A}",
      "${N}",
      "${U:=d}",
    ];
    const expression = fc
      .tuple(fc.constantFrom("A", "B", "E", "N", "S", "U", "#B"), fc.constantFrom(...OPERATORS), joined(PIECES, 3))
      .map(([name, operator, rest]) => `\${${name}${operator}${operator ? rest : ""}}`);
    const texts = fc.array(fc.oneof(expression, expression, joined(["$", "$$", "$A", "{", "}", "x"], 2)), {
      minLength: 1,
      maxLength: 2,
    });
    const samples = fc.sample(texts, { seed: 18, numRuns: 3000 * ROUNDS }).map((parts) => parts.join(""));

    function ours(text) {
      try {
        return envsubst(text, (name) => VALUES[name] ?? "");
      } catch (error) {
        if (error instanceof BadExpression) return undefined;
        throw error;
      }
    }

    test("gives the same text", () => {
      const valid = samples.filter((text) => ours(text) !== undefined);
      expect(valid.length).toBeGreaterThan(1000);
      const { stdout, stderr } = flux(["envsubst"], { input: valid.join("\n"), env: VALUES });
      const theirs = stdout.split("\n");
      expect(stderr).toBe("");
      expect(valid.filter((text, index) => ours(text) !== theirs[index])).toEqual([]);
    });

    test("refuses only what flux refuses", () => {
      const refused = samples.filter((text) => ours(text) === undefined).slice(0, 40 * ROUNDS);
      expect(refused.length).toBeGreaterThan(30);
      expect(refused.filter((input) => flux(["envsubst"], { input, env: VALUES }).status === 0)).toEqual([]);
    });
  });

  describe("a build", () => {
    const SUBSTITUTE = {
      NAME: "web",
      N: "3",
      YES: "true",
      LIST: "[a, b]",
      EMPTY: "",
      OCTAL: "010",
      SPACE: "a b",
      URL: "http://a/#b",
    };
    const variables = Object.keys(SUBSTITUTE).map((name) => `\${${name}}`);
    const value = joined(
      [...variables, ...variables, "${U:=7}", "$${N}", "-", "x", " ", ": ", "\n", "\t", "'", '"', "*", "é", "🙂"],
      3,
    );
    const things = fc
      .array(value, { minLength: 3, maxLength: 3 })
      .map((values) =>
        values.map((each, index) => custom("example.com/v1", "Thing", [`t${index}-\${NAME}`, "own"], { value: each })),
      );
    const PATCH = {
      target: { kind: "Deployment" },
      patch: '[{"op": "add", "path": "/spec/replicas", "value": "${N}"}]',
    };
    const optional = (...values) => fc.constantFrom(...values);
    const specs = fc.record(
      {
        targetNamespace: optional("front"),
        namePrefix: optional("pre-"),
        nameSuffix: optional("-post"),
        patches: optional([PATCH], [{ patch: JSON.stringify(configMap("a", "own", { mode: "patched" })) }]),
        components: optional(["../extra"]),
        images: optional(
          [{ name: "images.example.com/web", newTag: "9" }],
          [{ name: "images.example.com/web", newName: "other" }],
        ),
        commonMetadata: optional({ labels: { team: "red" }, annotations: { note: "${NAME}" } }),
      },
      { requiredKeys: [] },
    );
    const layouts = fc.constantFrom(
      { "app/notes.json": JSON.stringify(configMap("json", "own")), "app/empty.yaml": "# nothing\n" },
      {
        "app/sub/kustomization.yaml": { resources: ["c.yml"], namePrefix: "sub-" },
        "app/sub/unlisted.yaml": configMap("unlisted", "own"),
      },
      {
        "app/kustomization.yaml": {
          resources: ["a.yaml", "things.yaml"],
          namespace: "written",
          nameSuffix: "-own",
          images: [{ name: "images.example.com/web", newName: "mirror", newTag: "2" }],
          configMapGenerator: [{ name: "made", literals: ["n=${N}"] }],
        },
      },
    );

    function theirs(files) {
      const folder = writeFiles(scratch(), files);
      const args = [
        "build",
        "kustomization",
        "app",
        "--path",
        join(folder, "app"),
        "--kustomization-file",
        join(folder, "root/app.yaml"),
        "--dry-run",
      ];
      const { status, stdout } = flux(args, { env: { HOME: folder, KUBECONFIG: join(folder, "none") } });
      if (status !== 0) return "refused";
      const objects = stdout.split(/^---$/m).flatMap((text) => readYaml(text, { remaining: 1e6 })[0] ?? []);
      return Object.fromEntries(objects.map((object) => [idOf(object), withoutOwnerLabels(object)]));
    }

    function withoutOwnerLabels({ metadata: { labels, ...metadata }, ...object }) {
      const others = Object.entries(labels).filter(([key]) => !key.startsWith("kustomize.toolkit.fluxcd.io/"));
      return { ...object, metadata: { ...metadata, ...(others.length > 0 && { labels: Object.fromEntries(others) }) } };
    }

    test(
      "holds the same objects",
      async () => {
        let built = 0;
        for (const [spec, layout, objects] of fc.sample(fc.tuple(specs, layouts, things), {
          seed: 18,
          numRuns: 20 * ROUNDS,
        })) {
          const files = {
            "root/app.yaml": kustomization("app", "./app", { ...spec, postBuild: { substitute: SUBSTITUTE } }),
            "app/a.yaml": [configMap("a", "own"), deployment("web", "own")],
            "app/things.yaml": objects,
            "app/sub/c.yml": configMap("c", "own"),
            "extra/kustomization.yaml": {
              apiVersion: "kustomize.config.k8s.io/v1alpha1",
              kind: "Component",
              resources: ["e.yaml"],
            },
            "extra/e.yaml": configMap("e", "own"),
            ...layout,
          };
          const { findings, targets } = await followed(files);
          const documents = [...targets.get("root").files.values()]
            .flatMap((contents) => contents.documents)
            .filter(({ origin }) => origin);
          const isRefused = findings.some(({ hidesObjects, severity }) => hidesObjects && severity === "error");
          const ours = isRefused
            ? "refused"
            : Object.fromEntries(documents.map((document) => [idOf(document.value), document.value]));
          expect(ours, JSON.stringify([spec, layout, objects])).toEqual(theirs(files));
          if (!isRefused) built++;
        }
        expect(built).toBeGreaterThan(10);
      },
      90_000 * ROUNDS,
    );
  });
});
