// The statuses of what a target has in git, and never applies.

import type { DesiredTarget } from "../desired/fleet.ts";
import type { Manifests } from "../model/document.ts";
import { allTrails, kubeconfigsIn } from "../model/entry-point.ts";
import type { Fleet } from "../model/fleet.ts";
import type { Provider } from "../model/provider.ts";
import type { UnitStatus } from "../model/status.ts";

export function unmanagedIn(providers: readonly Provider[], manifests: Manifests | undefined): UnitStatus[] {
  if (!manifests) return [];
  return providers.flatMap(({ name: provider, unmanaged }) =>
    (unmanaged?.(manifests) ?? []).map((unit) => ({ ...unit, provider })),
  );
}

/** The entry points whose objects go to a cluster that no target of the settings stands for. */
export function sentElsewhere(target: DesiredTarget | undefined, { targets }: Fleet): UnitStatus[] {
  if (target?.config.destination) return [];
  const trails = target?.followed?.trails ?? [];
  const reached = ["", ...targets.map(({ destination }) => destination), ...kubeconfigsIn(trails).keys()];
  return allTrails(trails)
    .filter(({ entryPoint, cluster }) => entryPoint && !reached.includes(cluster))
    .map(({ id = "", cluster }) => ({
      name: id,
      provider: "",
      health: "unmanaged",
      message: `its objects go to the cluster ${cluster}. They are checked, and not applied`,
    }));
}
