// Checks on a real API server that git's version wins over what others have written, or that the report says how.

import { describe, expect, test } from "vitest";
import { useControlPlane } from "../../support/control-plane.ts";
import { annotated, configMap, crd, custom, deployment, secret, settings } from "../../support/objects.ts";
import { deletions, fleetOn } from "../../support/on-cluster.ts";
import { printedApprovals } from "../../support/pasting.ts";
import { hasCluster } from "../../support/programs.ts";

const service = (name, ns, spec) => custom("v1", "Service", [name, ns], { ports: [{ port: 80 }], ...spec });
const job = (name, ns, spec, image = "images.example.com/migrate:1") =>
  custom("batch/v1", "Job", [name, ns], {
    template: { spec: { restartPolicy: "Never", containers: [{ name: "main", image }] } },
    ...spec,
  });

function withPod(workload, pod) {
  Object.assign(workload.spec.template.spec, pod);
  return workload;
}

describe.runIf(hasCluster)("other writers on a real API server", () => {
  const cluster = useControlPlane();

  async function synced(files) {
    const fleet = await fleetOn(cluster, (ns) => ({ "keep.yaml": configMap("keep", ns), ...files(ns) }));
    expect(await fleet.sync()).toMatchObject({ status: { state: "synced" } });
    return fleet;
  }

  async function expectSettled(fleet, result) {
    expect(result.status).toMatchObject({ state: "synced", failed: [] });
    expect((await fleet.sync()).writes).toEqual([]);
  }

  test("what the server once filled in does not refuse a valid edit", async () => {
    const set = (ns, updateStrategy) => ({
      ...deployment("db", ns, {}, { serviceName: "db", updateStrategy }),
      kind: "StatefulSet",
    });
    const fleet = await synced((ns) => ({
      "all.yaml": [withPod(deployment("web", ns), { serviceAccountName: "robot" }), set(ns)],
    }));
    const { uid } = (await fleet.live("deployments", "web", "apps/v1")).metadata;
    const edited = [
      deployment("web", fleet.ns, {}, { strategy: { type: "Recreate" } }),
      set(fleet.ns, { type: "OnDelete" }),
    ];
    await expectSettled(fleet, await fleet.change({ "all.yaml": edited }));

    const { metadata, spec } = await fleet.live("deployments", "web", "apps/v1");
    expect([metadata.uid, spec.strategy, spec.template.spec.serviceAccountName]).toEqual([
      uid,
      { type: "Recreate" },
      undefined,
    ]);
    expect((await fleet.live("statefulsets", "db", "apps/v1")).spec.updateStrategy).toEqual({ type: "OnDelete" });
  });

  test("diff shows such an edit, and writes nothing", async () => {
    const fleet = await synced((ns) => ({ "web.yaml": deployment("web", ns) }));
    fleet.push({ "web.yaml": deployment("web", fleet.ns, {}, { strategy: { type: "Recreate" } }) });
    fleet.proxy.requests.length = 0;
    const { stdout } = await fleet.diff();
    expect(stdout).toContain('/spec/strategy/type: "RollingUpdate" -> "Recreate"');
    expect(fleet.proxy.writes()).toEqual([]);
  });

  test("a renamed Service gets the node port of the old one", async () => {
    const edge = (name, ns) => service(name, ns, { type: "NodePort", ports: [{ port: 80, nodePort: 30555 }] });
    const fleet = await synced((ns) => ({ "edge.yaml": edge("edge", ns) }));
    await expectSettled(fleet, await fleet.change({ "edge.yaml": edge("front", fleet.ns) }));
    expect((await fleet.live("services", "front")).spec.ports[0].nodePort).toBe(30555);
  });

  test.each([
    ["helm", /--adopt/, (fleet) => fleet.sync("--adopt"), { mode: "b" }],
    [
      "terraform",
      /spec\.ignore/,
      (fleet) => fleet.change(settings({ ignore: [{ objects: "ConfigMap/*/flags", fields: ["/data/debug"] }] })),
      { mode: "b", debug: "on" },
    ],
  ])(
    "a dropped key that %s sets too is reported until its advice is followed",
    async (manager, advice, follow, data) => {
      const flags = (ns) => configMap("flags", ns, { mode: "a", debug: "on" });
      const fleet = await fleetOn(cluster, (ns) => ({ "flags.yaml": flags(ns) }));
      await cluster.create(`${fleet.path("configmaps")}?fieldManager=${manager}`, flags(fleet.ns));
      await fleet.sync();
      await fleet.change({ "flags.yaml": configMap("flags", fleet.ns, { mode: "b" }) });
      expect((await fleet.live("configmaps", "flags")).data).toEqual({ mode: "b", debug: "on" });
      const later = await fleet.sync();
      expect(later).toMatchObject({
        writes: [],
        status: { state: "held", held: [{ reason: expect.stringMatching(advice) }] },
      });
      expect(later.status.held[0].reason).toContain(`because ${manager} sets it too: /data/debug`);

      await expectSettled(fleet, await follow(fleet));
      expect((await fleet.live("configmaps", "flags")).data).toEqual(data);
    },
  );

  test("an adoption removes what the server keeps under another name, and shows no default as lost", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({
      "all.yaml": [deployment("web", ns), secret("key", ns, { a: "1" })],
    }));
    const web = withPod(deployment("web", fleet.ns), { serviceAccountName: "admin" });
    await cluster.create(`${fleet.path("deployments", "", "apps/v1")}?fieldManager=helm`, web);
    await cluster.apply(
      fleet.path("secrets", "key"),
      secret("key", fleet.ns, { a: "1", old: "2" }),
      "kustomize-controller",
    );
    const adopted = await fleet.sync("--adopt");
    await expectSettled(fleet, adopted);
    expect(adopted.stdout).not.toContain("dnsPolicy");
    expect((await fleet.live("deployments", "web", "apps/v1")).spec.template.spec.serviceAccountName).toBeUndefined();
    expect(Object.keys((await fleet.live("secrets", "key")).data)).toEqual(["a"]);
  });

  test("an object that cannot lose a field of its former owner's is not adopted", async () => {
    const set = (ns, more) => ({ ...deployment("db", ns, {}, { serviceName: "db", ...more }), kind: "StatefulSet" });
    const parallel = { podManagementPolicy: "Parallel" };
    const fleet = await fleetOn(cluster, (ns) => ({ "db.yaml": set(ns) }));
    await cluster.create(`${fleet.path("statefulsets", "", "apps/v1")}?fieldManager=helm`, set(fleet.ns, parallel));
    const held = await fleet.sync("--adopt");
    expect([held.writes, held.status.held[0].reason]).toEqual([
      [],
      expect.stringContaining("/spec/podManagementPolicy"),
    ]);
    await expectSettled(fleet, await fleet.change({ "db.yaml": set(fleet.ns, parallel) }, "--adopt"));
  });

  test("a policy's types follow its egress rules, as they would on a new cluster", async () => {
    const policy = (ns, egress) =>
      custom("networking.k8s.io/v1", "NetworkPolicy", ["p", ns], { podSelector: {}, egress });
    const fleet = await synced((ns) => ({ "p.yaml": policy(ns) }));
    const typesWith = async (egress) => {
      await expectSettled(fleet, await fleet.change({ "p.yaml": policy(fleet.ns, egress) }));
      return (await fleet.live("networkpolicies", "p", "networking.k8s.io/v1")).spec.policyTypes;
    };
    expect([await typesWith([{ ports: [{ port: 53 }] }]), await typesWith(undefined)]).toEqual([
      ["Ingress", "Egress"],
      ["Ingress"],
    ]);
  });

  test("a field that git hands over to an autoscaler stays the autoscaler's", async () => {
    const fleet = await synced((ns) => ({ "web.yaml": deployment("web", ns, {}, { replicas: 2 }) }));
    await cluster.patch(`${fleet.path("deployments", "web", "apps/v1")}/scale?fieldManager=autoscaler`, {
      spec: { replicas: 7 },
    });
    await expectSettled(fleet, await fleet.change({ "web.yaml": deployment("web", fleet.ns) }));
    expect((await fleet.live("deployments", "web", "apps/v1")).spec.replicas).toBe(7);
  });

  describe("an edit that only a new object can take", () => {
    const selecting = (app, ns) => {
      const web = deployment(app, ns);
      return { ...web, metadata: { name: "a", namespace: ns } };
    };
    const frozen = (mode, ns) => ({ ...configMap("a", ns, { mode }), immutable: true });

    test.each([
      ["a selector", ["deployments", "a", "apps/v1"], (ns) => selecting("one", ns), (ns) => selecting("two", ns)],
      [
        "a Job's image",
        ["jobs", "a", "batch/v1"],
        (ns) => job("a", ns),
        (ns) => job("a", ns, {}, "images.example.com/migrate:2"),
      ],
      [
        "a headless Service",
        ["services", "a"],
        (ns) => service("a", ns, { clusterIP: "None" }),
        (ns) => service("a", ns),
      ],
      ["an immutable ConfigMap", ["configmaps", "a"], (ns) => frozen("a", ns), (ns) => frozen("b", ns)],
    ])("%s is re-created once, and only when approved", async (_, where, first, second) => {
      const user = (ns) => deployment("user", ns, { envFrom: [{ configMapRef: { name: "a" } }] });
      const fleet = await synced((ns) => ({ "a.yaml": first(ns), "user.yaml": user(ns) }));
      const { uid } = (await fleet.live(...where)).metadata;
      const stopped = await fleet.change({ "a.yaml": second(fleet.ns) });
      const stops = [...stopped.status.failed, ...stopped.status.held];
      expect([stopped.code, stopped.writes, stops.length]).toEqual([1, [], 1]);
      expect(stops[0].reason.length).toBeLessThan(300);

      const approved = await fleet.change(settings({ approvals: printedApprovals(stopped) }));
      expect(approved.writes).toEqual(["DELETE a", "PATCH a"]);
      await expectSettled(fleet, approved);
      expect((await fleet.live(...where)).metadata.uid).not.toBe(uid);
      if (where[0] !== "services") expect((await fleet.change({ "a.yaml": first(fleet.ns) })).writes).toEqual([]);
    });

    test("a volume claim is never re-created, even with an approval", async () => {
      const claim = (ns, mode) =>
        custom("v1", "PersistentVolumeClaim", ["data", ns], {
          accessModes: [mode],
          resources: { requests: { storage: "1Gi" } },
        });
      const fleet = await synced((ns) => ({ "a.yaml": claim(ns, "ReadWriteOnce") }));
      const { uid } = (await fleet.live("persistentvolumeclaims", "data")).metadata;
      const approvals = [{ recreate: `PersistentVolumeClaim/${fleet.ns}/data`, was: uid }];
      const { writes, status } = await fleet.change({
        "a.yaml": claim(fleet.ns, "ReadWriteMany"),
        ...settings({ approvals }),
      });
      expect([writes, status.failed]).toEqual([
        [],
        [{ object: approvals[0].recreate, reason: expect.stringContaining("under another name") }],
      ]);
    });

    test("a Service that asks for another's address gets no approval, but that one's name", async () => {
      const fleet = await synced((ns) => ({ "a.yaml": service("a", ns), "b.yaml": service("b", ns) }));
      const { clusterIP } = (await fleet.live("services", "b")).spec;
      const { status } = await fleet.change({ "a.yaml": service("a", fleet.ns, { clusterIP }) });
      const reason = expect.stringContaining(`Service/${fleet.ns}/b has that port or address`);
      expect(status.failed).toEqual([{ object: `Service/${fleet.ns}/a`, reason }]);
    });

    test("an edit that no object could take gets no approval", async () => {
      const fleet = await synced((ns) => ({ "a.yaml": service("a", ns) }));
      const { status } = await fleet.change({ "a.yaml": service("a", fleet.ns, { ipFamilies: ["IPv6"] }) });
      expect(status.failed).toEqual([
        { object: `Service/${fleet.ns}/a`, reason: expect.stringContaining("ipFamilies") },
      ]);
    });
  });

  describe("a Job", () => {
    async function end(fleet, name, type) {
      const now = new Date().toISOString().replace(/\.\d+/, "");
      const types = type === "Complete" ? ["SuccessCriteriaMet", type] : ["FailureTarget", type];
      const conditions = types.map((each) => ({ type: each, status: "True" }));
      const status = { startTime: now, conditions, ...(type === "Complete" && { completionTime: now }) };
      await cluster.patch(`${fleet.path("jobs", name, "batch/v1")}/status`, { status });
    }

    test("runs once for each change in git, and keeps its result", async () => {
      const jobs = (ns, image) => [
        job("done", ns, {}, image),
        job("failed", ns),
        job("interrupted", ns),
        job("unseen", ns, { ttlSecondsAfterFinished: 0 }),
      ];
      const fleet = await synced((ns) => ({ "jobs.yaml": jobs(ns) }));
      await end(fleet, "done", "Complete");
      await end(fleet, "failed", "Failed");
      await fleet.sync();
      await cluster.remove(`${fleet.path("jobs", "", "batch/v1")}?propagationPolicy=Background`);

      const cleaned = await fleet.sync();
      expect(cleaned.writes).toEqual(["PATCH interrupted"]);
      const healths = cleaned.status.units.filter(({ name }) => name.startsWith("Job")).map(({ health }) => health);
      expect(healths).toEqual(["ready", "failed", "progressing", "unknown"]);
      expect((await fleet.change({ "jobs.yaml": jobs(fleet.ns, "images.example.com/migrate:2") })).writes).toEqual([
        "PATCH done",
      ]);
      expect(deletions(await fleet.change({ "jobs.yaml": null }))).toHaveLength(2);
    });
  });

  test("placeholders belong to the controllers that fill them", async () => {
    const bundle = Buffer.from("-----BEGIN CERTIFICATE-----").toString("base64");
    const fleet = await synced((ns) => ({
      "all.yaml": [
        {
          apiVersion: "rbac.authorization.k8s.io/v1",
          kind: "ClusterRole",
          metadata: { name: ns },
          aggregationRule: { clusterRoleSelectors: [{ matchLabels: { to: ns } }] },
          rules: [],
        },
        webhook(ns, { resources: ["limitranges"], caBundle: "Cg==" }),
        { ...secret("tls", ns, { "tls.crt": "", "tls.key": "" }), type: "kubernetes.io/tls" },
      ],
    }));
    const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
    await cluster.patch(`/apis/rbac.authorization.k8s.io/v1/clusterroles/${fleet.ns}`, { rules });
    await cluster.patch(`${WEBHOOKS}/${fleet.ns}`, {
      webhooks: webhook(fleet.ns, { resources: ["limitranges"], caBundle: bundle }).webhooks,
    });
    await cluster.patch(fleet.path("secrets", "tls"), { data: { "tls.crt": bundle, "tls.key": bundle } });
    expect(await fleet.sync()).toMatchObject({ code: 0, writes: [], status: { drift: [] } });
    await cluster.remove(`${WEBHOOKS}/${fleet.ns}`);
  });

  const WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";

  /** Its Service does not exist, so the API server contacts nothing and refuses the request. */
  function webhook(ns, { resources, caBundle }) {
    const hook = {
      name: "policy.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { service: { name: "missing", namespace: ns }, caBundle },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE", "UPDATE"], resources }],
    };
    return {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: ns },
      webhooks: [hook],
    };
  }

  test.each([
    ["revert", () => null],
    ["fix", (ns) => webhook(ns, { resources: ["limitranges"] })],
  ])("a webhook that refuses the inventory does not lock out its %s", async (_, mended) => {
    const fleet = await synced(() => ({}));
    const isRefusing = async () => {
      const { status } = await cluster.call("POST", `${fleet.path("configmaps")}?dryRun=All`, configMap("probe"));
      return status >= 400;
    };
    await fleet.change({ "hook.yaml": webhook(fleet.ns, { resources: ["configmaps"] }) });
    await expect.poll(isRefusing).toBe(true);
    const locked = await fleet.change({ "new.yaml": configMap("new", fleet.ns) });
    expect(locked.status.message).toContain('webhook "policy.example.com"');

    await fleet.change({ "hook.yaml": mended(fleet.ns) });
    await expect.poll(isRefusing).toBe(false);
    expect((await fleet.sync()).status.state).toBe("synced");
    await cluster.call("DELETE", `${WEBHOOKS}/${fleet.ns}`);
  });

  describe("a CRD", () => {
    const groupOf = (ns) => `${ns}.example.com`;
    const crdPath = (ns) => `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${groupOf(ns)}`;
    const fields = (...names) => ({
      type: "object",
      properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])),
    });
    const widget = (ns, version, spec) => custom(`${groupOf(ns)}/${version}`, "Widget", ["w", ns], spec);

    test("retires a version in which objects are stored", async () => {
      const files = (ns, ...versions) => ({
        "all.yaml": [crd(groupOf(ns), "Widget", { versions }), widget(ns, versions[0], { size: "1" })],
      });
      const fleet = await synced((ns) => files(ns, "v1alpha1", "v1"));
      const { uid } = (await fleet.live("widgets", "w", `${groupOf(fleet.ns)}/v1`)).metadata;
      await fleet.change(files(fleet.ns, "v1", "v1alpha1"));
      await expectSettled(fleet, await fleet.change(files(fleet.ns, "v1")));
      expect((await cluster.get(crdPath(fleet.ns))).status.storedVersions).toEqual(["v1"]);
      expect(await fleet.live("widgets", "w", `${groupOf(fleet.ns)}/v1`)).toMatchObject({
        metadata: { uid },
        spec: { size: "1" },
      });
    });

    test("keeps a version if an object would lose a field with it", async () => {
      const definition = (ns, versions) => {
        const object = crd(groupOf(ns), "Widget", { versions, spec: fields("size") });
        const old = object.spec.versions.find(({ name }) => name === "v1alpha1");
        if (old) old.schema = crd(groupOf(ns), "Widget", { spec: fields("size", "colour") }).spec.versions[0].schema;
        return object;
      };
      const fleet = await synced((ns) => ({ "crd.yaml": definition(ns, ["v1alpha1", "v1"]) }));
      const path = fleet.path("widgets", "", `${groupOf(fleet.ns)}/v1alpha1`);
      await cluster.create(path, widget(fleet.ns, "v1alpha1", { colour: "red" }));
      await fleet.change({ "crd.yaml": definition(fleet.ns, ["v1", "v1alpha1"]) });
      const { status } = await fleet.change({ "crd.yaml": definition(fleet.ns, ["v1"]) });
      expect(status.failed).toMatchObject([{ reason: expect.stringContaining("they would be lost") }]);
      expect((await cluster.get(`${path}/w`)).spec).toEqual({ colour: "red" });
    });

    test("drops its conversion webhook, although an injector has written its CA", async () => {
      const plain = (ns) => crd(groupOf(ns), "Widget");
      const converting = (ns) => {
        const object = annotated(plain(ns), { "cert-manager.io/inject-ca-from": `${ns}/serving` });
        const clientConfig = { service: { name: "missing", namespace: ns } };
        object.spec.conversion = { strategy: "Webhook", webhook: { conversionReviewVersions: ["v1"], clientConfig } };
        return object;
      };
      const fleet = await synced((ns) => ({ "crd.yaml": converting(ns) }));
      const clientConfig = { caBundle: cluster.ca.toString("base64") };
      await cluster.patch(`${crdPath(fleet.ns)}?fieldManager=injector`, {
        spec: { conversion: { webhook: { clientConfig } } },
      });
      await expectSettled(fleet, await fleet.change({ "crd.yaml": plain(fleet.ns) }));
      expect((await cluster.get(crdPath(fleet.ns))).spec.conversion).toEqual({ strategy: "None" });
    });

    test("gains a field together with its objects, and the daemon sees no drift", async () => {
      const files = (ns, names) => ({
        "all.yaml": [
          crd(groupOf(ns), "Widget", { spec: fields(...names) }),
          widget(ns, "v1", Object.fromEntries(names.map((name) => [name, "1"]))),
        ],
      });
      const fleet = await synced((ns) => files(ns, ["a"]));
      await fleet.run();
      for (const names of [
        ["a", "b"],
        ["a", "b", "c"],
        ["a", "b", "c", "d"],
      ]) {
        const appliedRevision = fleet.push(files(fleet.ns, names));
        await expect.poll(fleet.status).toMatchObject({ appliedRevision, state: "synced" });
      }
      expect(fleet.status().drift).toEqual([]);
    });
  });

  test("text arrives unchanged, and the server's warnings stay until the object is written again", async () => {
    const data = { separator: "one \u2028 two", nextLine: "one\u0085two", control: "one\u0096two" };
    const fleet = await synced((ns) => ({ "text.json": JSON.stringify(configMap("text", ns, data)) }));
    expect((await fleet.live("configmaps", "text")).data).toEqual(data);

    await cluster.patch(`/api/v1/namespaces/${fleet.ns}`, {
      metadata: { labels: { "pod-security.kubernetes.io/warn": "baseline" } },
    });
    const warned = await fleet.change({ "web.yaml": withPod(deployment("web", fleet.ns), { hostPID: true }) });
    expect(warned.stdout).toContain(`warning Deployment ${fleet.ns}/web: would violate PodSecurity "baseline:latest"`);
    expect(await fleet.sync()).toMatchObject({ code: 0, status: { warnings: warned.status.warnings } });
    expect((await fleet.change({ "web.yaml": deployment("web", fleet.ns) })).status.warnings).toBeUndefined();
  });
});
