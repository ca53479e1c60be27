// Checks a deployment of an install strategy as the Deployment that it becomes.

import { isPort } from "../../../lib/ip.ts";
import { formatPath, listAt, numberAt, type Path, stringAt, valueAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { idOf } from "../../../lib/kube/object.ts";
import { parseQuantity } from "../../../lib/kube/quantity.ts";
import type { Document, Manifest } from "../../../model/document.ts";
import type { Problem } from "../../../model/finding.ts";
import type { ObjectContext } from "../../../model/provider.ts";
import { metadataRules } from "../../kubernetes/rules/metadata.ts";
import { workloadRules } from "../../kubernetes/rules/workloads.ts";
import { DEPLOYMENT } from "../kinds.ts";
import { type Operator, STRATEGY } from "../operators.ts";
import { plainDeployment } from "../render.ts";
import type { StrategyDeployment } from "../types.ts";

const DEPLOYMENT_RULES = [...metadataRules, ...workloadRules].filter(
  ({ kinds }) => kinds?.includes(DEPLOYMENT) ?? true,
);

/** A deployment of the strategy, with places that lead back into the ClusterServiceVersion. */
export function deploymentManifest(operator: Operator, index: number): Manifest {
  const { manifest, deployments } = operator;
  const object = plainDeployment(operator, deployments[index] as StrategyDeployment);
  const asWritten = ([part = "", field, ...rest]: Path): Path =>
    part === "metadata" ? [field === "labels" ? "label" : "name", ...rest] : [part, field ?? "", ...rest];
  const locate: Document["locate"] = (path, part) =>
    manifest.document.locate(["spec", ...STRATEGY, "deployments", index, ...asWritten(path)], part);
  return { ...manifest, id: idOf(object), kind: DEPLOYMENT, object, document: { ...manifest.document, locate } };
}

export function deploymentProblems(deployment: Manifest, context: ObjectContext): Problem[] {
  const general = DEPLOYMENT_RULES.flatMap(({ object, fix }) =>
    [...(object?.(deployment, context) ?? [])].map((problem) => ({ fix, ...problem })),
  );
  return [...general, ...podProblems(deployment)];
}

function* podProblems({ object, document }: Manifest): Iterable<Problem> {
  const pod = ["spec", "template", "spec"];
  const problem = (path: Path, fault: string) => ({
    at: document.locate(path),
    message: `${formatPath(path)} ${fault}`,
  });
  const inContainers = (pointer: string) =>
    findFields(
      object,
      ["containers", "initContainers"].map((list) => `/spec/template/spec/${list}/*${pointer}`),
    );
  const volumes = listAt(object, ...pod, "volumes").map((volume) => stringAt(volume, "name"));
  if (object.metadata.name === "") yield problem(["metadata", "name"], "is empty");
  if ((numberAt(object, "spec", "replicas") ?? 0) < 0) yield problem(["spec", "replicas"], "is negative");
  if (listAt(object, ...pod, "containers").length === 0) yield problem([...pod, "containers"], "needs a container");
  if ((stringAt(object, ...pod, "restartPolicy") || "Always") !== "Always")
    yield problem([...pod, "restartPolicy"], "must be Always");
  if (
    stringAt(object, "spec", "strategy", "type") === "Recreate" &&
    valueAt(object, "spec", "strategy", "rollingUpdate")
  )
    yield problem(["spec", "strategy", "rollingUpdate"], "cannot stand beside type Recreate");
  yield* inContainers("")
    .filter((path) => !stringAt(object, ...path, "image"))
    .map((path) => problem([...path, "image"], "is required"));
  yield* inContainers("/volumeMounts/*/name")
    .filter((path) => !volumes.includes(stringAt(object, ...path)))
    .map((path) => problem(path, "names no volume of the pod"));
  yield* inContainers("/ports/*/containerPort")
    .filter((path) => !isPort(numberAt(object, ...path)))
    .map((path) => problem(path, "must be from 1 to 65535"));
  yield* inContainers("/env/*")
    .filter((path) => stringAt(object, ...path, "value") && valueAt(object, ...path, "valueFrom"))
    .map((path) => problem(path, "has both value and valueFrom"));
  for (const path of inContainers("/resources/requests/*")) {
    const [request = 0, limit = request] = [path, path.with(-2, "limits")].map((each) =>
      parseQuantity(String(valueAt(object, ...each))),
    );
    if (request > limit) yield problem(path, "is above its limit");
  }
}
