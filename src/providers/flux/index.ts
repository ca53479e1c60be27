// The schemas of Flux's own kinds.

import type { Provider } from "../../model/provider.ts";
import { health } from "../kubernetes/health.ts";

/** It forms no units. Each of its objects is a plain object, and so a unit of the `kubernetes` provider. */
export const flux: Provider = {
  name: "flux",
  schemas: "flux.json",
  // The Helm operator of Flux 1 had a HelmRelease too.
  apiGroups: [{ name: "helm.toolkit.fluxcd.io", kinds: [], lookalikes: ["helm.fluxcd.io/v1"] }],
  rules: [],
  units: () => [],
  health,
};
