// The Flux repository that the guides to reviewing pull requests and to moving in show.

import { join } from "node:path";
import { bootstrap, kustomization } from "./entry-points.ts";
import { configMap, deployment, namespace } from "./objects.ts";
import { scratch } from "./programs.ts";
import { createRepo, git } from "./repo.ts";

function environment(name) {
  return {
    ...bootstrap(`clusters/${name}`),
    [`clusters/${name}/apps.yaml`]: kustomization("apps", `./apps/${name}`),
    [`apps/${name}/kustomization.yaml`]: { resources: ["../base", "settings.yaml"] },
    [`apps/${name}/settings.yaml`]: configMap("settings", "shop", { environment: name }),
  };
}

export const FLUX_REPOSITORY = {
  ...environment("staging"),
  ...environment("production"),
  "apps/base/kustomization.yaml": { resources: ["namespace.yaml", "web.yaml"] },
  "apps/base/namespace.yaml": namespace("shop"),
  "apps/base/web.yaml": deployment("web", "shop"),
};

/** Returns the folder of a fresh clone of a repository with these files. */
export function cloneOf(files) {
  const parent = scratch();
  git(parent, "clone", createRepo(files).origin, "fleet");
  return join(parent, "fleet");
}
