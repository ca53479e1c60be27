// `fleetwright vendor`, against a chart repository and a git server on loopback, and the commands that read its copies.

import { execFile, execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { sha256 } from "../../../src/lib/digest.ts";
import { VENDOR_FOLDER, VENDOR_LOCK } from "../../../src/model/remote.ts";
import { startChartRepository } from "../../support/chart-servers.ts";
import { archiveOf, chartFiles, DEPLOYMENT, ECHO, objectsInYaml, under } from "../../support/charts.ts";
import { fleetwright, planOf } from "../../support/cli.ts";
import { startGitServer } from "../../support/git-server.ts";
import { serveForTest } from "../../support/http-server.ts";
import { startTlsFront } from "../../support/network.ts";
import { configMap } from "../../support/objects.ts";
import { certificate, programs, scratch } from "../../support/programs.ts";
import { createRepo, GIT_ENV, git, writeFiles } from "../../support/repo.ts";

const web = (version, files = { "templates/echo.yaml": ECHO }) => chartFiles("web", files, { version });
const usingChart = (repo, version) => ({
  "app/kustomization.yaml": { helmCharts: [{ name: "web", repo, version, releaseName: "shop" }] },
});
const usingResources = (...resources) => ({ "app/kustomization.yaml": { resources } });
const folderWith = (files) => writeFiles(scratch(), files);
const lockIn = (folder) => readFileSync(join(folder, VENDOR_LOCK), "utf8");

async function vendor(folder, ...flags) {
  const result = await fleetwright(["vendor", folder, "--format", "json", ...flags]);
  const report = result.stdout ? JSON.parse(result.stdout) : { copies: [] };
  return { ...result, ...report, states: report.copies.map(({ state }) => state) };
}

async function rendered(folder) {
  const { stdout, stderr } = await fleetwright(["render", folder]);
  expect(stderr).toBe("");
  return objectsInYaml(stdout);
}

describe.skipIf(!programs.helm || !programs.kustomize)("vendor", () => {
  test("stores a chart, and no other command connects, before or after", async () => {
    const repository = await startChartRepository(web("1.0.0"), web("2.0.0"));
    const repo = createRepo(usingChart(repository.url, "1.0.0"));
    const before = await fleetwright(["validate", repo.work]);
    expect(before).toMatchObject({ code: 1, stdout: expect.stringContaining("Run fleetwright vendor") });
    expect(await vendor(repo.work, "--check")).toMatchObject({ code: 1, states: ["missing"] });
    expect(repository.requests).toEqual([]);

    expect(await fleetwright(["vendor", repo.work])).toMatchObject({
      code: 0,
      stdout: `downloaded  the chart web 1.0.0 of ${repository.url}\nCommit .fleetwright/vendor/.\n`,
    });
    const digest = `sha256:${sha256(readFileSync(join(repository.folder, "web-1.0.0.tgz")))}`;
    expect(Object.values(JSON.parse(lockIn(repo.work)).copies)).toMatchObject([{ resolved: "1.0.0", digest }]);

    repository.requests.length = 0;
    repo.push();
    expect((await fleetwright(["validate", repo.work])).code).toBe(0);
    expect(await rendered(repo.work)).toMatchObject([{ data: { version: "1.0.0" } }]);
    expect((await fleetwright(["sync", "--repo", repo.origin, "--directory", scratch()])).code).toBe(0);
    expect(await vendor(repo.work, "--check")).toMatchObject({ code: 0, states: ["ok"] });
    expect(await vendor(repo.work)).toMatchObject({ code: 0, states: ["ok"] });
    expect(repository.requests).toEqual([]);
  });

  test("plan shows what a chart's upgrade really changes", async () => {
    const password =
      "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData:\n  password: x{{ randAlpha 20 }}\n";
    const common = {
      "templates/web.yaml": DEPLOYMENT,
      "templates/login.yaml": password,
      "templates/same.yaml": configMap("same"),
    };
    const repository = await startChartRepository(
      web("1.0.0", {
        ...common,
        "values.yaml": { replicas: 1, resources: {} },
        "templates/old.yaml": configMap("old"),
      }),
      web("2.0.0", {
        ...common,
        "values.yaml": { replicas: 3, resources: {} },
        "templates/new.yaml": configMap("new"),
      }),
    );
    const repo = createRepo(usingChart(repository.url, "1.0.0"));
    await vendor(repo.work);
    repo.push();
    writeFiles(repo.work, usingChart(repository.url, "2.0.0"));
    expect((await vendor(repo.work)).states).toEqual(["dropped", "downloaded"]);

    const { changes, summary } = await planOf(repo.work);
    expect(summary.errors).toBe(0);
    const objects = changes.flatMap((change) => change.objects);
    expect(objects.map(({ action, object }) => `${action} ${object}`).sort()).toEqual([
      "create ConfigMap/default/new",
      "delete ConfigMap/default/old",
      "update Deployment.apps/default/shop",
    ]);
    expect(objects.find(({ action }) => action === "update").fields).toEqual([
      { path: "/spec/replicas", from: 1, to: 3 },
      {
        path: "/spec/template/spec/containers/0/image",
        from: "registry.example.com/web:1.0.0",
        to: "registry.example.com/web:2.0.0",
      },
    ]);
  });

  test("keeps a range at its locked version until --update, and repairs an altered copy", async () => {
    const repository = await startChartRepository(web("1.2.0"), web("1.10.0"), web("1.11.0-rc.1"), web("2.0.0"));
    const folder = folderWith(usingChart(repository.url, "^1.0.0"));
    const [{ path, resolved }] = (await vendor(folder)).copies;
    expect(resolved).toBe("1.10.0");

    repository.publish(web("1.12.0"));
    writeFiles(folder, { [path]: readFileSync(join(repository.folder, "web-2.0.0.tgz")) });
    expect((await fleetwright(["validate", folder])).stdout).toContain("its digest differs");
    expect(await vendor(folder, "--check")).toMatchObject({ code: 1, states: ["altered"] });
    expect((await vendor(folder)).copies).toMatchObject([{ state: "downloaded", resolved: "1.10.0" }]);
    expect((await vendor(folder, "--update")).copies).toMatchObject([{ state: "downloaded", resolved: "1.12.0" }]);
  });

  test("refuses other content under a locked name", async () => {
    const server = await startChartRepository();
    writeFiles(server.folder, { "a.yaml": configMap("a") });
    const folder = folderWith(usingResources(`${server.url}/a.yaml`));
    const [{ path }] = (await vendor(folder)).copies;
    writeFiles(folder, { [path]: null });
    writeFiles(server.folder, { "a.yaml": configMap("b") });
    expect((await vendor(folder)).copies).toMatchObject([
      { state: "failed", message: expect.stringContaining("--update") },
    ]);
    expect(existsSync(join(folder, path))).toBe(false);
  });

  test("stores a local chart's dependencies", async () => {
    const repository = await startChartRepository(web("1.0.0"));
    const dependencies = [{ name: "web", version: "1.x", repository: repository.url }];
    const folder = folderWith({
      ...under("app/charts/shop", chartFiles("shop", { "values.yaml": { web: { size: 2 } } }, { dependencies })),
      "app/kustomization.yaml": { helmCharts: [{ name: "shop" }] },
    });
    expect(await vendor(folder)).toMatchObject({ code: 0, states: ["downloaded"] });
    expect(await rendered(folder)).toMatchObject([{ data: { values: expect.stringContaining('"size":2') } }]);
  });

  test("follows a remote base to its own remotes, stores only what is used, and builds as kustomize does", async () => {
    const server = await startChartRepository(web("1.0.0", { "values.yaml": "{}", "templates/echo.yaml": ECHO }));
    writeFiles(server.folder, { "raw.yaml": configMap("raw", "default"), "motd.txt": "hello" });
    const upstream = createRepo({
      "README.md": "unused",
      "base/kustomization.yaml": { resources: ["a.yaml", `${server.url}/raw.yaml`] },
      "base/a.yaml": configMap("a", "default"),
      "deploy/prod/kustomization.yaml": {
        namePrefix: "prod-",
        resources: ["../../base"],
        helmCharts: [{ name: "web", repo: server.url, version: "1.0.0", namespace: "default" }],
        configMapGenerator: [{ name: "motd", namespace: "default", files: [`${server.url}/motd.txt`] }],
      },
    });
    git(upstream.origin, "tag", "v1", "main");
    upstream.push({ "base/a.yaml": configMap("later") });
    const folder = folderWith(usingResources(`${(await startGitServer(upstream.origin)).url}//deploy/prod?ref=v1`));

    const { code, copies } = await vendor(folder);
    expect([code, copies.length]).toEqual([0, 4]);
    const { path } = copies.find(({ resolved }) => resolved === upstream.first);
    const files = readdirSync(join(folder, path), { recursive: true }).filter((name) => name.includes("."));
    expect(files.sort()).toEqual(["base/a.yaml", "base/kustomization.yaml", "deploy/prod/kustomization.yaml"]);

    // kustomize must not block this process, which serves what it downloads.
    const call = { cwd: folder, env: { ...GIT_ENV, HOME: scratch() } };
    const expected = objectsInYaml(
      (await promisify(execFile)(programs.kustomize, ["build", "--enable-helm", "app"], call)).stdout,
    );
    expect(expected).toHaveLength(4);
    expect(await rendered(folder)).toEqual(expect.arrayContaining(expected));

    writeFiles(folder, { [`${path}/base/extra.yaml`]: configMap("extra") });
    expect((await fleetwright(["validate", folder])).stdout).toContain("its digest differs");
  });

  test("a remote base cannot use the files of our repository, or a link out of its own", async () => {
    const upstream = createRepo({
      "up/kustomization.yaml": { resources: ["../../../../../ours.yaml"] },
      "link/kustomization.yaml": { resources: ["a.yaml"] },
    });
    symlinkSync(join(folderWith({ "a.yaml": configMap("outside") }), "a.yaml"), join(upstream.work, "link/a.yaml"));
    upstream.push();
    const { url } = await startGitServer(upstream.origin);
    const folder = folderWith({ ...usingResources(`${url}//up`, `${url}//link`), "ours.yaml": configMap("ours") });
    const { code, copies, findings } = await vendor(folder);
    expect(code).toBe(1);
    expect(copies).toMatchObject([
      { state: "failed", message: expect.stringContaining("leads out") },
      { state: "downloaded" },
    ]);
    expect(findings).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining("outside its own repository") }),
    );
  });

  test("a remote base's chart cannot depend on a folder of our repository", async () => {
    const dependencies = [{ name: "web", repository: "file://../../../../../../ours" }];
    const upstream = createRepo({
      ...under("charts/shop", chartFiles("shop", {}, { dependencies })),
      "kustomization.yaml": { helmCharts: [{ name: "shop" }] },
    });
    const { url } = await startGitServer(upstream.origin);
    const { findings } = await vendor(folderWith({ ...usingResources(url), ...under("ours", web("1.0.0")) }));
    expect(findings).toMatchObject([{ message: expect.stringContaining("outside its own repository") }]);
  });

  test("says so if it is given a file", async () => {
    const result = await vendor(join(folderWith({ a: "" }), "a"));
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("give a folder") });
  });

  test("refuses a commit whose few trees stand for millions of files", async () => {
    const upstream = createRepo({ "a.yaml": configMap("a") });
    let entry = `100644 blob ${git(upstream.origin, "rev-parse", "main:a.yaml")}`;
    for (let depth = 0; depth < 8; depth++) {
      const input = Array.from({ length: 10 }, (_, index) => `${entry}\t${index}\n`).join("");
      entry = `040000 tree ${String(execFileSync("git", ["-C", upstream.origin, "mktree"], { input })).trim()}`;
    }
    git(upstream.origin, "tag", "v1", git(upstream.origin, "commit-tree", "-m", "large", entry.split(" ")[2]));
    const { copies } = await vendor(
      folderWith(usingResources(`${(await startGitServer(upstream.origin)).url}?ref=v1`)),
    );
    expect(copies).toMatchObject([{ state: "failed", message: expect.stringContaining("too large") }]);
  });

  test("drops what nothing uses, but not while the repository cannot be read whole", async () => {
    const repository = await startChartRepository(web("1.0.0"));
    const folder = folderWith(usingChart(repository.url, "1.0.0"));
    const [{ path }] = (await vendor(folder)).copies;

    writeFiles(folder, { "app/kustomization.yaml": "helmCharts: [" });
    expect(await vendor(folder)).toMatchObject({ code: 1, states: ["kept"], findings: [{ rule: "syntax/yaml" }] });
    expect(existsSync(join(folder, path))).toBe(true);

    writeFiles(folder, { app: null, "a.yaml": configMap("a") });
    expect(await vendor(folder, "--check")).toMatchObject({ code: 1, states: ["unused"] });
    expect(await vendor(folder)).toMatchObject({ code: 0, states: ["dropped"] });
    expect(existsSync(join(folder, VENDOR_FOLDER))).toBe(false);
  });

  test.each([
    ["an unknown version", () => {}, "9.0.0", /no version that fits "9.0.0". It has 1.0.0/],
    ["another archive than the index names", () => ({ "web-1.0.0.tgz": "other" }), "1.0.0", /does not have the digest/],
    ["a missing archive", () => ({ "web-1.0.0.tgz": null }), "1.0.0", /HTTP 404/],
    ["an index without the chart", () => ({ "index.yaml": { entries: { wep: [] } } }), "1.0.0", /Did you mean "wep"/],
    ["a page in place of the index", () => ({ "index.yaml": "<p>: [" }), "1.0.0", /no index of charts/],
    ["an archive of over 32 MiB", () => ({ "web-1.0.0.tgz": Buffer.alloc(33 * 2 ** 20) }), "1.0.0", /over 32 MiB/],
    [
      "an archive that leaves its folder",
      async () => ({
        "index.yaml": { entries: { web: [{ version: "1.0.0", urls: ["a.tgz"] }] } },
        "a.tgz": await archiveOf([{ name: "web/../../a" }]),
      }),
      "1.0.0",
      /no path inside/,
    ],
  ])("stores nothing for %s", async (_, change, version, message) => {
    const repository = await startChartRepository(web("1.0.0"));
    writeFiles(repository.folder, (await change()) ?? {});
    const folder = folderWith(usingChart(repository.url, version));
    expect(await vendor(folder)).toMatchObject({
      code: 1,
      copies: [{ state: "failed", message: expect.stringMatching(message) }],
    });
    expect(readdirSync(folder)).toEqual(["app"]);
  });

  test("sends a login only to its host, and puts it in no output, name or lock file", async () => {
    const mirror = await startChartRepository(web("1.0.0"));
    const front = await startChartRepository();
    front.intercept = (request, response) => response.writeHead(302, { location: mirror.url + request.url }).end();
    const withLogin = (url) => url.replace("//", "//me:secret-marker@");
    const folder = folderWith({
      ...usingChart(withLogin(front.url), "1.0.0"),
      "b/kustomization.yaml": {
        resources: [`${withLogin(front.url)}/none.yaml?token=secret-marker`, `${withLogin(front.url)}/a.git//b`],
      },
    });
    const outputs = [
      await fleetwright(["validate", folder]),
      await fleetwright(["vendor", folder]),
      await vendor(folder),
    ];
    expect(outputs[2].states).toEqual(["ok", "failed", "failed"]);
    expect(JSON.stringify([outputs, lockIn(folder)])).not.toContain("secret-marker");
    expect(front.requests).toContainEqual({
      url: "/web-1.0.0.tgz",
      authorization: `Basic ${btoa("me:secret-marker")}`,
    });
    expect(mirror.requests.filter(({ authorization }) => authorization)).toEqual([]);
  });

  test("with --allow-host, contacts no other host, not even by a redirect", async () => {
    const other = await startChartRepository(web("1.0.0"));
    const allowed = await serveForTest((request, response) =>
      response.writeHead(302, { location: other.url + request.url }).end(),
    );
    const resources = [other.url, allowed].flatMap((url) => [`${url}/a.yaml`, `${url}/a.git//b`]);
    const folder = folderWith({ ...usingChart(allowed, "1.0.0"), "b/kustomization.yaml": { resources } });
    const { states, copies } = await vendor(folder, "--allow-host", new URL(allowed).host);
    expect(states).toEqual(Array(5).fill("failed"));
    expect(copies[0].message).toContain(`--allow-host ${new URL(other.url).host}`);
    expect(other.requests).toEqual([]);
  });

  test.skipIf(!programs.openssl)("trusts a private authority only with --ca-file", async () => {
    const repository = await startChartRepository(web("1.0.0"));
    const authority = certificate(scratch(), "charts");
    const port = await startTlsFront(Number(new URL(repository.url).port), authority);
    const folder = folderWith(usingChart(`https://127.0.0.1:${port}`, "1.0.0"));
    expect((await vendor(folder)).copies).toMatchObject([{ message: expect.stringContaining("certificate") }]);
    expect((await vendor(folder, "--ca-file", authority.certFile)).states).toEqual(["downloaded"]);
  });

  test("gets its copies past a pattern in .gitignore, and says so if the whole folder is ignored", async () => {
    const repository = await startChartRepository(web("1.0.0"));
    const repo = createRepo({ ...usingChart(repository.url, "1.0.0"), ".gitignore": "*.tgz\nvendor/\n" });
    const refused = await vendor(repo.work);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("Add the line !/.fleetwright/vendor/") });
    writeFiles(repo.work, { ".gitignore": "*.tgz\nvendor/\n!/.fleetwright/vendor/\n" });
    expect((await vendor(repo.work)).code).toBe(0);
    repo.push();
    expect(git(repo.work, "ls-files")).toMatch(/web-1.0.0-\w+\.tgz/);
  });

  test("neither a link nor a name in the lock file leads it out of its folder", async () => {
    const outside = folderWith({ "keep.txt": "mine" });
    const linked = folderWith({ "a.yaml": configMap("a") });
    mkdirSync(join(linked, VENDOR_FOLDER), { recursive: true });
    symlinkSync(outside, join(linked, VENDOR_FOLDER, "charts"));
    expect(await vendor(linked)).toMatchObject({ code: 2, stderr: expect.stringContaining("is a link") });
    expect(readdirSync(outside)).toEqual(["keep.txt"]);

    const copies = { "../../a.yaml": { source: "", digest: "" } };
    const named = folderWith({ "a.yaml": configMap("a"), [VENDOR_LOCK]: JSON.stringify({ version: 1, copies }) });
    expect((await vendor(named)).states).toEqual(["dropped"]);
    expect(existsSync(join(named, "a.yaml"))).toBe(true);
  });
});
