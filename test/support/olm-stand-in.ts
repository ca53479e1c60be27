// A stand-in for OLM and the Deployment controller. Each call moves every CSV one phase on, as the real OLM was seen to.

import { rollOut } from "./controllers.ts";
import { OLM } from "./olm.ts";
import { isBroken } from "./operator-story.ts";

const nameOf = ({ metadata }) => metadata.name;
const imageOf = ({ spec }) => spec.template.spec.containers[0].image;

function nextPhase(csv, others, installed) {
  const previous = others.find((other) => nameOf(other) === csv.spec.replaces);
  const next = others.find(({ spec }) => spec.replaces === nameOf(csv));
  const [strategy] = csv.spec.install.spec.deployments;
  switch (csv.status?.phase) {
    case undefined:
    case "Failed":
      return "Pending";
    case "Pending":
      // Every version in these tests owns the same CRD, so one outside the chain is a conflict.
      if (others.length > 0 && !previous && !next) return "Failed";
      return previous && previous.status?.phase !== "Replacing" ? "Pending" : "InstallReady";
    case "InstallReady":
      return "Installing";
    case "Installing":
      if (!installed) return "Pending";
      return isBroken(imageOf(strategy)) ? "Installing" : "Succeeded";
    case "Succeeded":
      return next ? "Replacing" : "Succeeded";
    // Nothing leads back from here, not even the loss of the next version.
    case "Replacing":
      return next?.status?.phase === "Succeeded" ? "Deleting" : "Replacing";
    default:
      return csv.status.phase;
  }
}

export async function playOlm(cluster, ns) {
  const csvsPath = `/apis/${OLM}/namespaces/${ns}/clusterserviceversions`;
  const deploymentPath = `/apis/apps/v1/namespaces/${ns}/deployments/vault`;
  const csvs = (await cluster.get(csvsPath)).items;
  const installed = await cluster.get(deploymentPath);
  for (const csv of csvs) {
    const path = `${csvsPath}/${nameOf(csv)}`;
    const phase = nextPhase(
      csv,
      csvs.filter((other) => other !== csv),
      installed,
    );
    await cluster.patch(`${path}/status`, { status: { phase } });
    if (phase === "Deleting") await cluster.remove(path);
    if (phase !== "InstallReady") continue;
    const ownerReferences = [{ apiVersion: OLM, kind: csv.kind, name: nameOf(csv), uid: csv.metadata.uid }];
    const [{ name, spec }] = csv.spec.install.spec.deployments;
    await cluster.apply(
      deploymentPath,
      { apiVersion: "apps/v1", kind: "Deployment", metadata: { name, ownerReferences }, spec },
      "olm",
    );
  }

  const deployment = await cluster.get(deploymentPath);
  if (!deployment) return;
  const owner = deployment.metadata.ownerReferences?.[0];
  if (owner && !csvs.some(({ metadata }) => metadata.uid === owner.uid)) await cluster.remove(deploymentPath);
  else if (!isBroken(imageOf(deployment))) await rollOut(cluster, deploymentPath);
}
