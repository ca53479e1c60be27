// Checks the rules on built-in kinds that no API server can judge for us: wording, units, approvals and plans.

import { describe, expect, test } from "vitest";
import { checkSchedule, checkTimeZone } from "../../src/providers/kubernetes/checks/schedule.ts";
import { errors, findings } from "../support/check.ts";
import { fleetwright } from "../support/cli.ts";
import { settings } from "../support/objects.ts";
import { createRepo, writeFiles } from "../support/repo.ts";

const named = (apiVersion, kind, more, metadata) => ({
  "a.yaml": { apiVersion, kind, metadata: { name: "a", namespace: "shop", ...metadata }, ...more },
});
const podSpec = (container, more) => ({ containers: [{ name: "a", image: "a:1", ...container }], ...more });
const pod = (container, more) => named("v1", "Pod", { spec: podSpec(container, more) });
const service = (spec) => named("v1", "Service", { spec: { ports: [{ port: 80 }], ...spec } });
const job = (container, spec, metadata) =>
  named(
    "batch/v1",
    "Job",
    { spec: { template: { spec: podSpec(container, { restartPolicy: "Never" }) }, ...spec } },
    metadata,
  );
const claim = (storage) =>
  named("v1", "PersistentVolumeClaim", {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
  });
const rulesOf = (found) => found.map(({ rule }) => rule);

test("a mount without a volume is told the likely name", async () => {
  const files = pod(
    { volumeMounts: [{ name: "sesion", mountPath: "/a" }] },
    { volumes: [{ name: "session", emptyDir: {} }] },
  );
  expect(await errors(files)).toMatchObject([
    {
      message:
        'spec.containers[0].volumeMounts[0].name is "sesion", and the pod has no such volume. Did you mean "session"?',
    },
  ]);
});

test.each([
  [{ memory: "128m" }, "For mebibytes, write 128Mi."],
  [{ memory: 512 }, "For mebibytes, write 512Mi."],
  [{ "ephemeral-storage": "500m" }, "For mebibytes, write 500Mi."],
  [{ cpu: "250Mi" }, "For thousandths of a core, write 250m."],
  [{ cpu: "250m", memory: "128M" }, undefined],
  [{ cpu: 2, memory: "1288490188800m" }, undefined],
  [{ cpu: 500 }, "For thousandths of a core, write 500m."],
  [{ memory: 0, cpu: null }, undefined],
])("the limits %j: %s", async (limits, fix) => {
  expect((await findings(pod({ resources: { limits } }))).map((found) => found.fix)).toEqual(fix ? [fix] : []);
});

test.each([
  ["@daily", true],
  ["@every 90m", true],
  ["0 0 ? * SUN", true],
  ["5/10 * * * *", true],
  ["0 0 * * 7", false],
  ["0 0 0 * * *", false],
  ["0 5-1 * * *", false],
  ["*/0 * * * *", false],
  ["CRON_TZ=UTC 0 0 * * *", false],
])("the schedule %s is valid: %s", (schedule, isValid) => expect(checkSchedule(schedule) === undefined).toBe(isValid));

test.each([
  ["Europe/London", true],
  ["Asia/Kolkata", true],
  ["UTC", true],
  ["PST", false],
  ["europe/london", false],
])("the time zone %s is valid: %s", (zone, isValid) => expect(checkTimeZone(zone) === undefined).toBe(isValid));

test("a claim with only metadata gets a warning", async () => {
  expect(await findings(named("v1", "PersistentVolumeClaim"))).toMatchObject([{ severity: "warning" }]);
});

describe("an edit", () => {
  const HOOK = { annotations: { "argocd.argoproj.io/hook": "PreSync" } };
  test.each([
    ["that makes a Service headless", service(), service({ clusterIP: "None" }), "kubernetes/immutable"],
    ["that gives a headless Service an address", service({ clusterIP: "None" }), service(), undefined],
    ["that may pin the address that a Service has", service(), service({ clusterIP: "10.96.0.9" }), undefined],
    ["of a Job's image", job(), job({ image: "a:2" }), "kubernetes/immutable"],
    [
      "of a Job that deletes itself",
      job({}, { ttlSecondsAfterFinished: 0 }),
      job({ image: "a:2" }, { ttlSecondsAfterFinished: 0 }),
      undefined,
    ],
    [
      "of a Job that Flux is told to force",
      job(),
      job({ image: "a:2" }, {}, { annotations: { "kustomize.toolkit.fluxcd.io/force": "Enabled" } }),
      undefined,
    ],
    ["of a hook", job({}, {}, HOOK), job({ image: "a:2" }, {}, HOOK), undefined],
    [
      "that writes out a Job's defaults",
      job(),
      job({ imagePullPolicy: "IfNotPresent", terminationMessagePolicy: "File", resources: {} }),
      undefined,
    ],
    [
      "that respells a Job's quantity",
      job({ resources: { limits: { cpu: "1000m" } } }),
      job({ resources: { limits: { cpu: 1 } } }),
      undefined,
    ],
    ["that shrinks a claim", claim("2Gi"), claim("1500Mi"), "kubernetes/claim-shrinks"],
    ["that grows a claim", claim("2Gi"), claim("3G"), undefined],
  ])("%s", async (_, before, now, rule) => expect(rulesOf(await errors(now, before))).toEqual(rule ? [rule] : []));

  test("that only a new object can take passes once its re-creation is approved", async () => {
    const approvals = [{ target: "default", recreate: "Service/shop/a", was: "its-uid" }];
    expect(await findings({ ...service({ clusterIP: "None" }), ...settings({ approvals }) }, service())).toMatchObject([
      { severity: "warning", message: expect.stringContaining("created anew") },
    ]);
  });

  test("that respells a quantity is not in the plan", async () => {
    const { work } = createRepo(pod({ resources: { limits: { cpu: "1000m", memory: "1Gi" } } }));
    const fieldsAfter = async (limits) => {
      writeFiles(work, pod({ resources: { limits } }));
      const { changes } = JSON.parse((await fleetwright(["plan", work, "--base", "HEAD", "--format", "json"])).stdout);
      return changes.flatMap(({ objects }) => objects[0].fields.map(({ path }) => path));
    };
    expect(await fieldsAfter({ cpu: 1, memory: "1024Mi" })).toEqual([]);
    expect(await fieldsAfter({ cpu: 1, memory: "1G" })).toEqual(["/spec/containers/0/resources/limits/memory"]);
  });
});
