// What the core knows about the Kubernetes back end before it is opened.

import type { BackendDefinition } from "../../model/backend.ts";

export const kubernetes: BackendDefinition = {
  name: "kubernetes",
  ownership: "inventory",
  checkSettings: () => [],
  connectionKey: ({ context }) => JSON.stringify({ context }),
};
