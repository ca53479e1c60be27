// What the core knows about the Tanzu Mission Control back end before it is opened.

import type { BackendDefinition } from "../../model/backend.ts";

export const tmc: BackendDefinition = {
  name: "tmc",
  // Mission Control has no place for an inventory.
  ownership: "labels",
  checkSettings({ name, context }) {
    if (context === undefined) return [];
    const message = `target ${name} has backend tmc, which uses no kubeconfig`;
    return [{ field: "context", message, fix: "Remove context." }];
  },
  // The endpoint comes from the environment, so no setting changes the connection.
  connectionKey: () => "",
};
