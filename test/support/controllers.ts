// Stand-ins for Cluster API's and EKS Anywhere's controllers: they write what those would.

export function condition(type, status = "True", reason = type) {
  return { type, status, reason, message: reason, lastTransitionTime: "2026-01-01T00:00:00Z" };
}

/** Reports an object as ready at its current generation. */
export async function settle(cluster, path, status = {}) {
  const { metadata, spec } = await cluster.get(path);
  const conditions = [condition("Available"), condition("Ready")];
  const version = spec.version && { version: spec.version };
  await cluster.patch(`${path}/status`, {
    status: { observedGeneration: metadata.generation, conditions, ...version, ...status },
  });
}

export function setFinalizers(cluster, path, finalizers) {
  return cluster.patch(path, { metadata: { finalizers } });
}

export function unitOf({ status }, name) {
  return status.units.find((unit) => unit.name === name);
}

export async function rollOut(cluster, path) {
  const {
    metadata,
    spec: { replicas },
  } = await cluster.get(path);
  const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
  await cluster.patch(`${path}/status`, { status: { observedGeneration: metadata.generation, ...counts } });
}
