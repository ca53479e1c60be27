// Leaves a real API server as Flux would, with Flux's own command. No controller runs.

import { execFileSync } from "node:child_process";
import { parseAllDocuments } from "yaml";
import { install } from "./control-plane.ts";
import { namespace } from "./objects.ts";
import { programs, scratch } from "./programs.ts";

function flux(...args) {
  return execFileSync(programs.flux, args, { encoding: "utf8", env: { HOME: scratch() } });
}

/** Installs Flux's CRDs, and makes its namespace. */
export async function installFlux(cluster) {
  const manifests = parseAllDocuments(
    flux("install", "--export", "--components=source-controller,kustomize-controller"),
  );
  const crds = manifests.map((each) => each.toJS()).filter((each) => each?.kind === "CustomResourceDefinition");
  await install(cluster, crds);
  await cluster.create("/api/v1/namespaces", namespace("flux-system"));
}

/** Applies the Kustomization `name` of `file` as its controller does: Flux's build of `path`, under Flux's field manager. */
export function applyAsFlux(cluster, { name, path, file }) {
  const built = flux("build", "kustomization", name, "--path", path, "--kustomization-file", file, "--dry-run");
  cluster.kubectl(["apply", "--server-side", "--field-manager=kustomize-controller", "-f", "-"], built);
}
