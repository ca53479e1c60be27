// Opens the web page in real Chromium, and checks what every screen must hold to.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { chromium } from "playwright-core";
import { beforeAll, expect, onTestFinished } from "vitest";
import { start } from "./cli.ts";
import { programs } from "./programs.ts";

const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

export const LOOKS = {
  light: { colorScheme: "light", viewport: { width: 1280, height: 860 } },
  dark: { colorScheme: "dark", viewport: { width: 1280, height: 860 } },
  phone: { colorScheme: "light", viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true },
};

/** One browser for all the tests of a suite. Each page notes what it has `requested`, and the `errors` of its console. */
export function useBrowser() {
  const suite = {};
  beforeAll(async () => {
    suite.browser = await chromium.launch({ executablePath: programs.chromium, args: QUIET });
    return () => suite.browser.close();
  });
  return async (url, look = LOOKS.light) => {
    const context = await suite.browser.newContext({ ...look, permissions: ["clipboard-read", "clipboard-write"] });
    onTestFinished(() => context.close());
    const page = Object.assign(await context.newPage(), { requested: [], errors: [] });
    page.on("request", (request) => page.requested.push(request.url()));
    page.on("pageerror", (error) => page.errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && page.errors.push(message.text()));
    if (url) await page.goto(url);
    return page;
  };
}

/** What axe-core finds against WCAG 2.2 and its own best practices. */
export async function violationsOn(page) {
  // The page's policy allows no other script, but the debugger's evaluation is not subject to it.
  await page.evaluate(
    `window.axe ?? (() => { ${readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8")} })()`,
  );
  const { violations } = await page.evaluate(() => axe.run({ rules: { "target-size": { enabled: true } } }));
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

export function textOf(locator) {
  return expect.poll(async () => (await locator.allInnerTexts()).join("\n").replace(/\s+/g, " "));
}

/** Starts `fleetwright ui`. The result has the page's `url`. */
export async function startUi(repo, ...flags) {
  const ui = start(["ui", "--repo", repo, "--listen", "127.0.0.1:0", ...flags]);
  await expect.poll(() => ui.stdout + ui.stderr).toContain("The page is at");
  return Object.assign(ui, { url: /http:\S+/.exec(ui.stdout)[0] });
}
