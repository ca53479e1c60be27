// Puts the schema cases to a real API server, to confirm the verdicts that we expect.

import { beforeAll, describe, expect, test } from "vitest";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { hasCluster } from "../../support/programs.ts";
import { BUILT_IN_CASES, CRD_CASES, CUSTOM_CASES, WIDGET_CRD } from "../../support/schema-cases.ts";

const CLUSTER_WIDE = /^(?:Namespace|Cluster.*|CustomResourceDefinition)$/;

describe.runIf(hasCluster)("a real API server gives the verdicts that we expect of ourselves", () => {
  const cluster = useControlPlane();
  beforeAll(() => install(cluster, [WIDGET_CRD]));

  test.each([...BUILT_IN_CASES, ...CUSTOM_CASES, ...CRD_CASES])("%s", async (_, object, rule) => {
    const { apiVersion, kind, metadata } = object;
    const scope = CLUSTER_WIDE.test(kind) ? "" : "/namespaces/default";
    const path = `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${kind.toLowerCase()}s/${encodeURIComponent(metadata.name)}`;
    const { status, body } = await cluster.call(
      "PATCH",
      `${path}?fieldManager=a&dryRun=All`,
      object,
      "application/apply-patch+yaml",
    );
    expect(status < 300, body.message).toBe(rule === null || rule === "schema/dropped-field");
  });
});
