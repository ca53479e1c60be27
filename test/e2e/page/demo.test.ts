// Each screen of the web page in Chromium, on the simulated fleet of `npm start -- --ui`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { LOOKS, textOf, useBrowser, violationsOn } from "../../support/browser.ts";
import { fleetwright } from "../../support/cli.ts";
import { programs, ROOT, scratch } from "../../support/programs.ts";
import { git } from "../../support/repo.ts";

const FAILED = "#/unit?target=south&id=Cluster.anywhere.eks.amazonaws.com/clusters/store-31";
/** By name: where each screen is, and something that shows once it has loaded. */
const SCREENS = {
  fleet: ["#/", "Needs a person"],
  cluster: [FAILED, "new and progressing"],
  rollouts: ["#/rollouts", "Wave 1 (canary)"],
  hardware: ["#/hardware", "Rack r1"],
  decisions: ["#/decisions", "If you approve"],
  history: ["#/history", "changed by hand"],
};

describe.runIf(programs.chromium)("the simulated fleet", () => {
  const open = useBrowser();
  const demo = { output: "" };

  beforeAll(async () => {
    const child = spawn(process.execPath, [join(ROOT, "scripts", "demo.mjs"), "--ui"], {
      env: { PATH: process.env.PATH, TMPDIR: scratch() },
    });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        demo.output += chunk;
      });
    }
    await vi.waitFor(() => expect(demo.output).toMatch(/Ctrl-C|has stopped/), { timeout: 240_000, interval: 200 });
    expect(demo.output).toContain("The page is at");
    demo.url = /The page is at (\S+)/.exec(demo.output)[1];
    demo.work = /push in (\S+)/.exec(demo.output)[1];
    return () => child.kill() && once(child, "exit");
  }, 250_000);

  test.each(Object.keys(LOOKS))(
    "in %s, each screen is accessible, fits, and loads nothing from elsewhere",
    async (look) => {
      const page = await open(undefined, LOOKS[look]);
      for (const [name, [place, sign]] of Object.entries(SCREENS)) {
        await page.goto(demo.url + place);
        await textOf(page.locator("main")).toContain(sign);
        if (process.env.SCREENSHOTS)
          await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${look}.png`) });

        expect.soft(await violationsOn(page), name).toEqual([]);
        expect
          .soft(await page.evaluate(() => document.documentElement.scrollWidth), name)
          .toBe(LOOKS[look].viewport.width);
      }
      expect(page.requested.filter((url) => !url.startsWith(demo.url))).toEqual([]);
      expect(page.errors).toEqual([]);
    },
  );

  test("by keyboard alone, a newcomer finds which cluster failed, why, and what to do", async () => {
    const page = await open(demo.url);
    await textOf(page.locator("header")).toContain("This fleet is simulated.");
    await textOf(page.locator(".cards li").first()).toMatch(
      /Cluster store-31 has failed.*workflow of south-web-07.*input\/output error.*Next step: Check the server south-web-07.*out_of_service/i,
    );

    for (const key of ["Tab", "Enter", "Tab", "Enter"]) await page.keyboard.press(key);

    await textOf(page.locator("h1")).toMatch(/cluster store-31.*failed/i);
    await textOf(page.getByRole("table", { name: "Unmet conditions" })).toContain("input/output error");
    await textOf(page.getByRole("table", { name: "Machines of web" })).toMatch(/not ready.*south-web-07.*STATE_FAILED/);
    await textOf(page.getByRole("table", { name: "Add-ons" })).toContain("cluster-facts");
    await textOf(page.locator(".facts")).toContain("sites/south/stores.csv:8");
    expect(await page.evaluate(() => document.activeElement.tagName)).toBe("MAIN");
  });

  test("it lists the clusters that `get` lists, by name", async () => {
    const page = await open(`${demo.url}#/?target=south`);
    const { stdout } = await fleetwright([
      "get",
      "clusters",
      "--repo",
      join(demo.work, "..", "fleet.git"),
      "--format",
      "json",
    ]);
    const rows = JSON.parse(stdout).clusters.filter(({ target }) => target === "south");
    const expected = rows
      .map(({ name, health, version }) => [name.split("/").at(-1), health, version.running[0]])
      .sort();

    const cellsOf = (all) =>
      all.map(({ cells }) => [cells[0].textContent, cells[1].textContent.slice(2), cells[2].textContent]);
    const shown = () => page.getByRole("table", { name: "Clusters" }).locator("tbody tr").evaluateAll(cellsOf);
    await expect.poll(shown).toEqual(expected);
    expect(expected).toHaveLength(16);
  });

  test("search, filters and grouping stay in the URL, and outlast a reload", async () => {
    const page = await open(demo.url);
    await page.getByLabel("Search").pressSequentially("store-3");
    await page.getByRole("combobox", { name: "Health" }).selectOption("ready");
    await page.getByLabel("Group by").selectOption("target");
    expect(page.url()).toBe(`${demo.url}#/?q=store-3&health=ready&group=target`);

    await page.reload();
    await textOf(page.locator(".tally")).toContain("9 of 40");
    await textOf(page.getByRole("heading", { name: "south (9)" })).not.toBe("");
    expect(await page.getByLabel("Search").inputValue()).toBe("store-3");
  });

  test("search finds a cause, and Back returns to the same spot", async () => {
    const page = await open(demo.url);
    for (const [words, name] of Object.entries({ "input/output": "store-31", "by hand": "store-27" })) {
      await page.getByLabel("Search").fill(words);
      await textOf(page.getByRole("table", { name: "Clusters" }).getByRole("link")).toBe(name);
    }
    await page.getByLabel("Search").fill("");

    const link = page.getByRole("table", { name: "Clusters" }).getByRole("link", { name: "store-36" });
    await link.click();
    await textOf(page.locator("h1")).toContain("store-36");
    await page.goBack();
    const isInView = (row) => row.getBoundingClientRect().bottom <= innerHeight && scrollY > 0;
    await expect.poll(() => link.evaluate(isInView)).toBe(true);
  });

  test("Back returns the focus to the link that was followed, among several to the same place", async () => {
    const page = await open(demo.url);
    for (const part of [page.getByRole("table", { name: "Clusters" }), page.locator(".cards")]) {
      const link = part.getByRole("link", { name: "store-31" });
      await link.press("Enter");
      await textOf(page.locator("h1")).toContain("store-31");
      await page.goBack();
      await expect.poll(() => link.evaluate((element) => element === document.activeElement)).toBe(true);
    }
  });

  test("a rollout shows its canary, what is under way and what waits", async () => {
    const page = await open(`${demo.url}#/rollouts`);
    await textOf(page.locator(".waves > li").first()).toMatch(/Wave 1 \(canary\) store-01 ✓ done/);
    await textOf(page.locator(".waves")).toMatch(/running .*is being replaced/);
    await textOf(page.getByRole("table", { name: "What waits on north" })).toMatch(
      /\d+ clusters \(store-\d+.*It waits/,
    );
  });

  test("hardware shows used, spare and out-of-service servers", async () => {
    const page = await open(`${demo.url}#/hardware?target=south`);
    await textOf(page.locator(".tally").first()).toBe("40 in all: 32 ○ used 7 ✓ spare 1 ▲ out of service");
    await page.getByLabel("Search").fill("store-31");
    await textOf(page.locator(".servers li")).toMatch(
      /^south-web-07 used by store-31 .*Its installation failed\. south-cp-07 used by store-31$/,
    );
  });

  test("drift is shown as a diff", async () => {
    const page = await open(`${demo.url}#/history?only=drift`);
    await textOf(page.locator(".timeline > li")).toMatch(/cluster store-27: changed by hand.*− git .*\+ live/);
  });

  // It comes last, because it changes the fleet.
  test("the copied approval releases the hold, and the page follows without a reload", async () => {
    const page = await open(`${demo.url}#/decisions`);
    await textOf(page.locator("main")).toMatch(
      /cluster store-40 is deleted, with its 2 machines.*south-cp-16, south-web-16/,
    );
    await page.getByRole("button", { name: "Copy the approval" }).click();
    await textOf(page.locator(".approval")).toContain("Copied.");

    const line = await page.evaluate(() => navigator.clipboard.readText());
    appendFileSync(join(demo.work, "fleetwright.yaml"), `  approvals:\n    ${line}\n`);
    git(demo.work, "commit", "--all", "--message", "Approve");
    git(demo.work, "push");

    await textOf(page.locator("main")).toContain("Nothing is held");
    expect(page.requested.filter((url) => url.endsWith("app.js"))).toHaveLength(1);
  });
});
