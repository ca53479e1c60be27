// Lists the providers.

import type { Provider } from "../model/provider.ts";
import { argoCd } from "./argo-cd/index.ts";
import { clusterApi } from "./cluster-api/index.ts";
import { flux } from "./flux/index.ts";
import { gcp } from "./gcp/index.ts";
import { kubernetes } from "./kubernetes/index.ts";
import { olm } from "./olm/index.ts";
import { openshift } from "./openshift/index.ts";
import { tanzu } from "./tanzu/index.ts";
import { tinkerbell } from "./tinkerbell/index.ts";

/** In the order in which they take manifests. `kubernetes` takes whatever is left, so it comes last. */
export const PROVIDERS: readonly Provider[] = [
  tinkerbell,
  gcp,
  tanzu,
  clusterApi,
  openshift,
  olm,
  flux,
  argoCd,
  kubernetes,
];
