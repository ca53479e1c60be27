// Small Flux and Argo CD objects, and a way to read files as their entry points say.

import { readWorkingTree } from "../../src/source/working-tree.ts";
import { loaderWith } from "./check.ts";
import { custom } from "./objects.ts";
import { programs, scratch } from "./programs.ts";
import { writeFiles } from "./repo.ts";

export const URL = "https://git.example.com/ops/fleet.git";
export const IN_CLUSTER = "https://kubernetes.default.svc";
export const PRUNING = { syncPolicy: { automated: { prune: true } } };

export function kustomization(name, path, spec = {}, ns = "flux-system") {
  const sourceRef = { kind: "GitRepository", name: "flux-system", namespace: "flux-system" };
  return custom("kustomize.toolkit.fluxcd.io/v1", "Kustomization", [name, ns], {
    interval: "10m",
    prune: true,
    path,
    sourceRef,
    ...spec,
  });
}

export function gitRepository(name, url = URL, spec = {}) {
  return custom("source.toolkit.fluxcd.io/v1", "GitRepository", [name, "flux-system"], {
    interval: "1m",
    url,
    ref: { branch: "main" },
    ...spec,
  });
}

/** What `flux bootstrap` writes, without the controllers. */
export function bootstrap(folder, source = {}) {
  return {
    [`${folder}/flux-system/gotk-sync.yaml`]: [
      gitRepository("flux-system", URL, source),
      kustomization("flux-system", `./${folder}`),
    ],
    [`${folder}/flux-system/kustomization.yaml`]: { resources: ["gotk-sync.yaml"] },
  };
}

/** `source` is a path, or the fields of a source. */
export function application(name, source, spec = {}) {
  const fields = typeof source === "string" ? { path: source } : source;
  return custom("argoproj.io/v1alpha1", "Application", [name, "argocd"], {
    project: "default",
    ...(source && { source: { repoURL: URL, ...fields } }),
    destination: { server: IN_CLUSTER, namespace: "shop" },
    ...spec,
  });
}

const follower = loaderWith({ reuse: false, follow: true, kustomize: () => [programs.kustomize, "build"] });

/** Loads the files as `--follow` does. `objects` and `ids` are what would be applied to a target: by default, the first. */
export async function followed(files) {
  const desired = await follower.load(await readWorkingTree(writeFiles(scratch(), files)));
  const membersOf = (name = [...desired.targets.keys()][0]) =>
    desired.targets
      .get(name)
      .units()
      .flatMap(({ members }) => members)
      .filter(({ id }) => !id.endsWith("flux-system/flux-system"));
  return {
    ...desired,
    names: [...desired.targets.keys()],
    ids: (name) =>
      membersOf(name)
        .map(({ id }) => id)
        .sort(),
    objects: (name) => Object.fromEntries(membersOf(name).map(({ id, object }) => [id, object])),
    problems: desired.findings.map(({ file, line, rule, message }) => `${file}:${line} ${rule} ${message}`),
  };
}
