// `fleetwright vendor` against the chart repository, the OCI registry and the git server of a real Gitea.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { sha256 } from "../../../src/lib/digest.ts";
import { VENDOR_LOCK } from "../../../src/model/remote.ts";
import { chartFiles, ECHO, helm, objectsInYaml, packaged } from "../../support/charts.ts";
import { fleetwright } from "../../support/cli.ts";
import { useGitea } from "../../support/gitea.ts";
import { configMap } from "../../support/objects.ts";
import { hasGitea, programs, scratch } from "../../support/programs.ts";
import { writeFiles } from "../../support/repo.ts";

const VERSIONS = ["1.0.0", "1.1.0+build.7", "2.0.0"];

describe.skipIf(!hasGitea || !programs.helm || !programs.kustomize)("vendor, with Gitea", () => {
  const gitea = useGitea();
  const host = () => `127.0.0.1:${gitea.port}`;
  const REPOSITORIES = {
    "chart repository": (owner) => `http://${host()}/api/packages/${owner}/helm`,
    "OCI registry": (owner) => `oci://${host()}/${owner}/charts`,
  };
  const archives = new Map();
  /** It has the file that `helm registry login` writes. */
  const home = scratch();

  beforeAll(async () => {
    await gitea.api("POST", "/orgs", { username: "closed", visibility: "private" });
    helm(["registry", "login", host(), "--plain-http", "-u", "ops", "-p", gitea.token], home, home);
    for (const version of VERSIONS) {
      const archive = packaged(chartFiles("web", { "templates/echo.yaml": ECHO }, { version }));
      archives.set(version, archive);
      writeFiles(home, { "web.tgz": archive });
      for (const owner of ["ops", "closed"]) {
        helm(["push", "web.tgz", REPOSITORIES["OCI registry"](owner), "--plain-http"], home, home);
        const upload = { method: "POST", body: archive, headers: { authorization: `token ${gitea.token}` } };
        expect((await fetch(`${REPOSITORIES["chart repository"](owner)}/api/charts`, upload)).status).toBe(201);
      }
    }
  });

  async function vendor(kustomization, env) {
    const folder = writeFiles(scratch(), { "kustomization.yaml": kustomization });
    const { stdout } = await fleetwright(["vendor", folder, "--format", "json"], env);
    const objects = objectsInYaml((await fleetwright(["render", folder])).stdout);
    return { folder, stdout, objects, copies: JSON.parse(stdout).copies };
  }

  describe.each(Object.keys(REPOSITORIES))("its %s", (kind) => {
    const using = (owner, version) => ({ helmCharts: [{ name: "web", repo: REPOSITORIES[kind](owner), version }] });

    test.each([
      ["1.0.0", "1.0.0"],
      ["^1.0.0", "1.1.0+build.7"],
      ["", "2.0.0"],
    ])("gives version %j as %s", async (range, resolved) => {
      const { copies, objects } = await vendor(using("ops", range));
      expect(copies).toMatchObject([{ resolved, digest: `sha256:${sha256(archives.get(resolved))}` }]);
      expect(objects).toMatchObject([{ data: { version: resolved } }]);
    });

    test("says that a version is unknown", async () => {
      const { copies } = await vendor(using("ops", "9.0.0"));
      expect(copies).toMatchObject([{ state: "failed", message: expect.stringContaining("9.0.0") }]);
    });

    test("gives a private chart only with helm's saved login", async () => {
      const refused = await vendor(using("closed", "1.0.0"));
      expect(refused.copies).toMatchObject([{ state: "failed", message: expect.stringContaining("--credentials") }]);
      const { objects, stdout, folder } = await vendor(using("closed", "1.0.0"), { HOME: home });
      expect(objects).toHaveLength(1);
      expect(stdout + readFileSync(join(folder, VENDOR_LOCK), "utf8")).not.toContain(gitea.token);
    });
  });

  test("its git server gives a folder by a commit, and by an address that does not say where the repository ends", async () => {
    const repo = await gitea.createRepo({
      "base/kustomization.yaml": { resources: ["a.yaml"] },
      "base/a.yaml": configMap("first"),
    });
    repo.push({ "base/a.yaml": configMap("second") });
    const url = repo.url.replace("//", `//ops:${gitea.token}@`);
    const { objects, stdout } = await vendor({
      resources: [`${url}//base?ref=${repo.first}`, url.replace(/\.git$/, "/base")],
    });
    expect(objects.map(({ metadata }) => metadata.name)).toEqual(["first", "second"]);
    expect(stdout).not.toContain(gitea.token);
  });
});
