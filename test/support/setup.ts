// Runs once before all tests: finds or installs the programs that they start, and makes their scratch folder.

import { spawnSync } from "node:child_process";
import {
  accessSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statfsSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

/** By program, the package on conda-forge that has it. */
const TOOL_PACKAGES = {
  openssl: "openssl",
  kubectl: "kubernetes-client=1.34",
  actionlint: "actionlint",
  kustomize: "kustomize",
  helm: "kubernetes-helm",
  flux: "flux",
  sops: "go-sops",
  gpg: "gnupg",
  ssh: "openssh",
  "ssh-keygen": "openssh",
};
const SERVER_PACKAGES = {
  "kube-apiserver": "kubernetes-server=1.34",
  "kube-controller-manager": "kubernetes-server=1.34",
  etcd: "etcd",
  gitea: "gitea",
  "pre-commit": "pre-commit",
};
const TOOLS = join(import.meta.dirname, "..", "..", ".tools");
const MEMORY = "/dev/shm";
const MEMORY_NEEDED = 4 * 2 ** 30;

function find(program) {
  const folders = [process.env.KUBEBUILDER_ASSETS, ...(process.env.PATH ?? "").split(delimiter), join(TOOLS, "bin")];
  return folders.map((folder) => folder && join(folder, program)).find((path) => path && existsSync(path));
}

function missingOf(packages) {
  return Object.keys(packages).filter((program) => !find(program));
}

function install(packages) {
  const installer = ["micromamba", "mamba", "conda"].map(find).find(Boolean);
  const missing = missingOf(packages);
  if (!installer || missing.length === 0) return;
  console.log(`Installing ${missing.join(", ")} from conda-forge into .tools/`);
  const verb = existsSync(join(TOOLS, "conda-meta")) ? "install" : "create";
  const wanted = new Set(missing.map((program) => packages[program]));
  spawnSync(installer, [verb, "-y", "-q", "-p", TOOLS, "--override-channels", "-c", "conda-forge", ...wanted], {
    stdio: "inherit",
  });
}

/** conda-forge has no promtool. It is unpacked from Debian's package, which needs no root and starts no service. */
function installPromtool() {
  if (find("promtool") || !find("apt-get")) return;
  console.log("Unpacking promtool from the system's package prometheus into .tools/");
  const folder = mkdtempSync(join(tmpdir(), "fleetwright-apt-"));
  const apt = ["-qq", "-o", `Dir::State::lists=${folder}`, "-o", `Dir::Cache=${folder}`];
  mkdirSync(join(folder, "partial"));
  for (const command of [["update"], ["download", "prometheus"]])
    spawnSync("apt-get", [...apt, ...command], { cwd: folder });
  const archive = readdirSync(folder).find((name) => name.endsWith(".deb"));
  if (archive) spawnSync("dpkg-deb", ["--extract", archive, "."], { cwd: folder });
  const program = join(folder, "usr", "bin", "promtool");
  if (existsSync(program)) {
    mkdirSync(join(TOOLS, "bin"), { recursive: true });
    copyFileSync(program, join(TOOLS, "bin", "promtool"));
  }
  rmSync(folder, { recursive: true });
}

/** In a container, /dev/shm is often small, or does not let git run a hook from it. */
function canUseMemory() {
  const probe = join(MEMORY, `fleetwright-probe-${process.pid}`);
  try {
    writeFileSync(probe, "", { mode: 0o700, flag: "wx" });
  } catch {
    return false;
  }
  try {
    accessSync(probe, constants.X_OK);
    const { bavail, bsize } = statfsSync(MEMORY);
    return bavail * bsize >= MEMORY_NEEDED;
  } catch {
    return false;
  } finally {
    rmSync(probe);
  }
}

/** In memory if possible: the tests make and remove many thousands of small files, and etcd syncs each write. */
function makeScratch() {
  const parent = !process.env.TMPDIR && canUseMemory() ? MEMORY : tmpdir();
  return mkdtempSync(join(parent, "fleetwright-test-"));
}

function warnOfSkipped(lacking) {
  const rule = "!".repeat(100);
  console.warn(`${rule}\nSKIPPED: every test that needs ${lacking}.`);
  console.warn(
    `Put them on PATH or in KUBEBUILDER_ASSETS, or install micromamba, mamba or conda. Chromium comes from the system.\n${rule}`,
  );
}

export default function setup(project) {
  const isQuick = project.config.mode === "quick";
  const packages = isQuick ? TOOL_PACKAGES : { ...TOOL_PACKAGES, ...SERVER_PACKAGES };
  install(packages);
  installPromtool();
  // Chromium needs many of the system's libraries, so only the system can install it. `.ci/run` does.
  const needed = [...Object.keys(packages), "promtool", ...(isQuick ? [] : ["chromium"])];
  const lacking = needed.filter((program) => !find(program)).join(", ");
  if (lacking && process.env.CI === "true")
    throw new Error(`CI may skip no test, and these programs are missing: ${lacking}`);
  const scratch = makeScratch();
  project.provide("scratch", scratch);
  project.provide("programs", Object.fromEntries(needed.map((program) => [program, find(program)])));
  return async () => {
    // Not rmSync: vitest is stopping its last workers meanwhile, and reports a timeout if it is kept from hearing them.
    await rm(scratch, { recursive: true, force: true, maxRetries: 10 });
    if (lacking) warnOfSkipped(lacking);
  };
}
