import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const PACKAGES = {
  "kube-apiserver": "kubernetes-server=1.34",
  kubectl: "kubernetes-client=1.34",
  etcd: "etcd",
  gitea: "gitea",
  openssl: "openssl",
  actionlint: "actionlint",
  kustomize: "kustomize",
  sops: "go-sops",
  gpg: "gnupg",
  ssh: "openssh",
  "ssh-keygen": "openssh",
};
const TOOLS = join(import.meta.dirname, "..", "..", ".tools");

function find(program) {
  const folders = [process.env.KUBEBUILDER_ASSETS, ...(process.env.PATH ?? "").split(delimiter), join(TOOLS, "bin")];
  return folders.map((folder) => folder && join(folder, program)).find((path) => path && existsSync(path));
}

const missing = () => Object.keys(PACKAGES).filter((program) => !find(program));

function install() {
  const installer = ["micromamba", "mamba", "conda"].map(find).find(Boolean);
  if (!installer || missing().length === 0) return;
  console.log(`Installing ${missing().join(", ")} from conda-forge into .tools/`);
  const verb = existsSync(join(TOOLS, "conda-meta")) ? "install" : "create";
  const packages = new Set(missing().map((program) => PACKAGES[program]));
  spawnSync(installer, [verb, "-y", "-q", "-p", TOOLS, "--override-channels", "-c", "conda-forge", ...packages], {
    stdio: "inherit",
  });
}

export default function setup(project) {
  install();
  const lacking = missing().join(", ");
  if (lacking && process.env.CI === "true")
    throw new Error(`CI may skip no test, and these programs are missing: ${lacking}`);
  const scratch = mkdtempSync(join(tmpdir(), "fleetwright-test-"));
  project.provide("scratch", scratch);
  project.provide("programs", Object.fromEntries(Object.keys(PACKAGES).map((program) => [program, find(program)])));
  return () => {
    rmSync(scratch, { recursive: true, force: true });
    if (!lacking) return;
    const rule = "!".repeat(100);
    console.warn(`${rule}\nSKIPPED: every test that needs ${lacking}.`);
    console.warn(`Put them on PATH or in KUBEBUILDER_ASSETS, or install micromamba, mamba or conda.\n${rule}`);
  };
}
