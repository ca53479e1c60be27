// The schemas of Argo CD's own kinds.

import type { Provider } from "../../model/provider.ts";
import { health } from "../kubernetes/health.ts";

/** The other Argo projects, and their operators, put their kinds into the same API group. */
const OTHER_KINDS = {
  rollouts: ["Rollout", "Experiment", "AnalysisRun", "AnalysisTemplate", "ClusterAnalysisTemplate"],
  workflows: ["Workflow", "CronWorkflow", "WorkflowTemplate", "ClusterWorkflowTemplate", "WorkflowEventBinding"],
  events: ["EventBus", "EventSource", "Sensor"],
  operators: ["ArgoCD", "ArgoCDExport", "NamespaceManagement", "NotificationsConfiguration", "RolloutManager"],
};

/** It forms no units. Each of its objects is a plain object, and so a unit of the `kubernetes` provider. */
export const argoCd: Provider = {
  name: "argo-cd",
  schemas: "argo-cd.json",
  apiGroups: [{ name: "argoproj.io", kinds: Object.values(OTHER_KINDS).flat() }],
  rules: [],
  units: () => [],
  health,
};
