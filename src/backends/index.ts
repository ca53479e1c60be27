// The back ends that a target may name. Listing them loads none of their clients: cli/wiring/backends.ts opens them.

import type { BackendDefinition } from "../model/backend.ts";
import { kubernetes } from "./kubernetes/definition.ts";
import { tmc } from "./tmc/definition.ts";

/** The first is the default. `directory/` is not listed, because only the flag `--directory` chooses it. */
export const BACKENDS: readonly [BackendDefinition, ...BackendDefinition[]] = [kubernetes, tmc];
