// `npm start`: a tour in the terminal, on a copy of example-repo/.

import { appendFileSync, cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createWorkspace, edit, git, root } from "./workspace.mjs";

const { home, origin, work, live, push, statusWhere, startDaemon } = createWorkspace();
const siteFile = join(work, "sites", "ams", "site.yaml");
const liveSite = join(live, "ams", "ConfigMap", "platform", "site.yaml");
const indent = (text) => text.replace(/^(?=.)/gm, "   ");

function liveLevel() {
  return /LOG_LEVEL: .*/.exec(readFileSync(liveSite, "utf8"))[0];
}

async function tour(first) {
  console.log("1. First sync");
  for (const target of ["ams", "lis"]) {
    const { state, units } = await statusWhere(target, (status) => status.appliedRevision === first);
    console.log(indent(`${target}: ${state}, ${units.length} units`));
  }

  console.log("2. A pushed change: LOG_LEVEL becomes debug in ams");
  edit(siteFile, "LOG_LEVEL: info", "LOG_LEVEL: debug");
  const change = push("Log more in Amsterdam");
  await statusWhere("ams", (status) => status.appliedRevision === change);
  console.log(indent(`the live object now has ${liveLevel()}`));

  console.log("3. A hand edit: someone sets the live LOG_LEVEL to error");
  edit(liveSite, "LOG_LEVEL: debug", "LOG_LEVEL: error");
  const { drift } = await statusWhere("ams", (status) => status.drift[0]?.corrected);
  console.log(indent(`drift at ${drift[0].fields[0].path} was corrected; the live object has ${liveLevel()} again`));

  console.log("4. A new row in cloud/google.csv: the cluster search");
  appendFileSync(join(work, "cloud", "google.csv"), "search,10.131.0.0/16,10.31.0.0/22,4\n");
  const row = push("Add a cluster for search");
  const { units } = await statusWhere("ams", (status) => status.appliedRevision === row);
  const { name, machines } = units.find((unit) => unit.name.endsWith("/search"));
  console.log(indent(`${name} exists, and wants ${machines.wanted} machines`));
  const addons = await statusWhere("ams.clusters.search", (status) => status.appliedRevision === row);
  console.log(indent(`it is the target ${addons.target}, and has its add-on ${addons.units[0].name}`));

  console.log("5. A bad commit: one server gets another's MAC, and LOG_LEVEL becomes warn");
  edit(join(work, "sites", "ams", "hardware.csv"), "02:00:00:10:00:22", "02:00:00:10:00:21");
  edit(siteFile, "LOG_LEVEL: debug", "LOG_LEVEL: warn");
  const bad = push("Replace a network card");
  const { findings } = await statusWhere("ams", (status) => status.state === "invalid");
  await statusWhere("lis", (status) => status.appliedRevision === bad);
  console.log(indent(`refused: ${findings[0].file}:${findings[0].line}: ${findings[0].message}`));
  console.log(indent(`nothing of it was applied; the live object still has ${liveLevel()}`));
}

cpSync(join(root, "example-repo"), work, { recursive: true });
const first = push("Describe the fleet");
const stopDaemon = startDaemon();
try {
  await tour(first);
} finally {
  await stopDaemon();
}

console.log(`\nThe status branch's README.md:\n\n${indent(git(origin, "show", "fleet-status:README.md"))}`);
console.log(`\nIts history:\n\n${indent(git(origin, "log", "--format=%s", "fleet-status"))}`);
console.log(`
The files are in ${home}:
   work/        the config repository's working copy
   fleet.git/   its remote, with the branch fleet-status
   live/        the embedded target: one YAML file per object
   daemon.log   what the daemon logged

Try:  node dist/cli.js validate ${work}
      node dist/cli.js status --repo ${origin}
      npm start -- --ui`);
