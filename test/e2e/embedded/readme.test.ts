// Runs the commands of README.md, from its blocks and from its sentences.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { start } from "../../support/cli.ts";
import { createReader } from "../../support/manual-reader.ts";
import { configMap } from "../../support/objects.ts";
import { ROOT, scratch } from "../../support/programs.ts";
import { createRepo } from "../../support/repo.ts";

const README = readFileSync(join(ROOT, "README.md"), "utf8");
const BLOCK = /^```\w*\n([\s\S]*?)^```$/gm;
const COMMAND_IN_SENTENCE = /`((?:fleetwright|npm) [^`]+)`/g;

/**
 * These build or install, which is slow, and would replace dist/ under the other tests. ../installing/ installs,
 * commands.test.ts takes the tour, and ../page/demo.test.ts starts the page. Each has the script that it needs.
 */
const NOT_RUN = {
  "npm start -- --ui": "start",
  "npm start": "start",
  "npm test": "test",
  "npm run build": "build",
  "npm install --global .": "prepare",
  "npm install --global --install-links git+https://...": "prepare",
};

const COMMANDS = [
  ...[...README.matchAll(BLOCK)].flatMap(([, body]) => body.trim().split("\n")),
  ...[...README.matchAll(COMMAND_IN_SENTENCE)].map(([, command]) => command),
].map((line) => line.replace(/\s+#.*/, ""));

const isOurs = (command) => command.startsWith("fleetwright ");
const servesPage = (command) => /^fleetwright (?:ui|run) /.test(command);
const argumentsOf = (command) => command.split(/\s+/).slice(1);

test("every command is run here, unless it is known to build or install", () => {
  expect(COMMANDS.filter((command) => !isOurs(command))).toEqual(Object.keys(NOT_RUN));
  const { scripts } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(Object.keys(scripts)).toEqual(expect.arrayContaining(Object.values(NOT_RUN)));
});

test.each(COMMANDS.filter((command) => isOurs(command) && !servesPage(command)))("%s succeeds", async (command) => {
  const { work } = createRepo({ "a.yaml": configMap("a") });
  await createReader({ folder: work }).run(command);
});

test.each(COMMANDS.filter(servesPage))("%s serves the page", async (command) => {
  const values = { URL: createRepo({ "a.yaml": configMap("a") }).origin, "HOST:PORT": "127.0.0.1:0" };
  const args = argumentsOf(command).map((word) => values[word] ?? word);
  // The usual ports may be taken, and a folder stands in for the cluster.
  const running = start([...args, "--listen", "127.0.0.1:0"], { FLEETWRIGHT_DIRECTORY: scratch() });
  await expect.poll(() => running.stdout + running.stderr).toContain("http://");
  const [url] = /http:[^\s"]+/.exec(running.stdout + running.stderr);
  expect(await (await fetch(url)).text()).toContain("<title>fleetwright</title>");
});
