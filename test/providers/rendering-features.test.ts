// Checks how rendered mode passes mirrors, proxies, identity providers and Bottlerocket's settings to the nodes.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { withField } from "../../src/lib/json-pointer.ts";
import { idOf } from "../../src/lib/kube/object.ts";
import { withoutSecrets } from "../../src/lib/kube/secrecy.ts";
import { check } from "../support/check.ts";
import { edited, testCases } from "../support/editing.ts";
import {
  CP,
  inMode,
  ON_BOTTLEROCKET,
  release,
  SITE,
  WEB,
  withIam,
  withMirror,
  withOidc,
  withProxy,
} from "../support/eksa.ts";
import { secret } from "../support/objects.ts";
import { scratch } from "../support/programs.ts";
import { render } from "../support/rendered.ts";
import { writeFiles } from "../support/repo.ts";

const RENDERED_SITE = { ...SITE, ...inMode("rendered") };
const HOSTS = "/etc/containerd/certs.d";
const DNS = { "cluster/clusterNetwork/dns": { resolvConf: { path: "/etc/resolv.pods" } } };
const releases = (more) => ({
  "fleetwright/targets/0/providers/tinkerbell/releases": [{ ...release("v1.28.3"), ...more }],
});
const BOTTLEROCKET = {
  ...ON_BOTTLEROCKET,
  ...releases({ bottlerocketBootstrapImage: "images.example.com/bootstrap:v1" }),
};

const controlPlane = (objects) => objects["KubeadmControlPlane/shop"].spec.kubeadmConfigSpec;
const workers = (objects) => objects["KubeadmConfigTemplate/shop-web-1"].spec.template.spec;
const machines = (objects) => objects["TinkerbellMachineTemplate/shop-web-1"].spec.template.spec;
const actions = (objects) => load(machines(objects).templateOverride).tasks[0].actions;
const contentOf = ({ files }, end) => files.find(({ path }) => path.endsWith(end)).content;
const byName = (list) => Object.fromEntries(list.map(({ name, value }) => [name, value]));

test("a mirror gets a hosts file for itself and for each registry", async () => {
  const ociNamespaces = [{ registry: "docker.io", namespace: "hub" }];
  const config = workers(await render(withMirror({ ociNamespaces, caCertContent: "PEM", insecureSkipVerify: true })));
  expect(config.files.map(({ path }) => path)).toEqual([
    `${HOSTS}/mirror.example.com:443/ca.crt`,
    "/etc/containerd/config_append.toml",
    `${HOSTS}/mirror.example.com:443/hosts.toml`,
    `${HOSTS}/docker.io/hosts.toml`,
  ]);
  expect(contentOf(config, "docker.io/hosts.toml")).toBe(`server = "https://docker.io"

[host."https://mirror.example.com:443/v2/hub"]
  capabilities = ["pull", "resolve"]
  override_path = true
  ca = "${HOSTS}/mirror.example.com:443/ca.crt"
  skip_verify = true
`);
});

describe("a mirror's login", () => {
  const login = withMirror({ authenticate: true });
  const header = (token) =>
    `  [host."https://mirror.example.com:443/v2".header]\n    authorization = "Basic ${token}"\n`;

  test("is put together on the node, from the Secret's files", async () => {
    const config = workers(await render(login));
    const password = `a'b"$c %s ${"long".repeat(30)}`;
    const root = writeFiles(scratch(), {
      "etc/containerd/mirror-login/username": "ops",
      "etc/containerd/mirror-login/password": password,
      [`${HOSTS.slice(1)}/public.ecr.aws/hosts.toml`]: "",
    });
    const command = config.preKubeadmCommands.find((each) => each.endsWith("public.ecr.aws/hosts.toml"));
    execFileSync("sh", ["-c", command.replaceAll("/etc/", `${root}/etc/`)]);
    expect(readFileSync(join(root, HOSTS, "public.ecr.aws/hosts.toml"), "utf8")).toBe(header(btoa(`ops:${password}`)));
    expect(config.files.at(-1).contentFrom).toEqual({ secret: { name: "registry-credentials", key: "password" } });
  });

  /** EKS Anywhere's form of a kubeadm configuration, with the login written into each hosts file. */
  function withLoginWrittenOut({ files, preKubeadmCommands, ...config }) {
    const written = (file) =>
      file.path.endsWith("hosts.toml") ? { ...file, content: file.content + header("b3BzOnNlY3JldA==") } : file;
    return {
      ...config,
      files: files.filter(({ contentFrom }) => !contentFrom).map(written),
      preKubeadmCommands: preKubeadmCommands.filter((command) => !command.startsWith("printf")),
    };
  }

  async function adopted(edits) {
    const objects = await render(login);
    const [control, template] = [objects["KubeadmControlPlane/shop"], objects["KubeadmConfigTemplate/shop-web-1"]];
    const theirs = [
      withField(control, ["spec", "kubeadmConfigSpec"], withLoginWrittenOut(controlPlane(objects))),
      {
        ...template,
        metadata: { ...template.metadata, annotations: {} },
        spec: { template: { spec: withLoginWrittenOut(workers(objects)) } },
      },
    ];
    const live = new Map(
      [...Object.values(objects), ...theirs].map((object) => [idOf(object), { state: "present", object }]),
    );
    const units = (await check(edited(RENDERED_SITE, edits))).targets.get("default").units();
    const members = units
      .find(({ sources }) => sources)
      .renderAgainst({ get: (id) => live.get(id) ?? { state: "absent" } });
    const specs = theirs.map((object) => members.find(({ id }) => id === idOf(object))?.object.spec);
    return { theirs: theirs.map(({ spec }) => spec), specs };
  }

  test("is left as it is in a cluster that EKS Anywhere made", async () => {
    const { theirs, specs } = await adopted(login);
    expect(specs).toEqual(theirs);
  });

  test("is not left there once git drops it", async () => {
    const { specs } = await adopted(withMirror());
    expect(JSON.stringify(specs)).not.toContain("authorization");
  });

  test("is not shown in that form", () => {
    expect(withoutSecrets({ content: header("b3BzOnNlY3JldA==") })).toEqual({ content: header("(hidden)") });
  });
});

test("a sudo rule is not taken for a password", async () => {
  const { users } = workers(await render({}));
  expect(withoutSecrets({ users })).toEqual({ users });
});

test("a proxy reaches containerd and the download of the image", async () => {
  const objects = await render(withProxy());
  expect(contentOf(workers(objects), "http-proxy.conf")).toContain(
    '"NO_PROXY=192.168.0.0/16,10.96.0.0/12,.example.com,localhost,127.0.0.1,.svc,10.20.0.200,10.20.0.5"',
  );
  expect(controlPlane(objects).preKubeadmCommands).toEqual([
    "sudo systemctl daemon-reload",
    "sudo systemctl restart containerd",
    expect.stringContaining("super-admin.conf"),
  ]);
  expect(actions(objects)[0].environment).toMatchObject({
    HTTPS_PROXY: "10.20.1.30:3128",
    NO_PROXY: ".example.com,192.168.0.0/16,10.96.0.0/12,10.20.0.200,10.20.0.5,10.20.0.5",
  });
});

test.each([
  [
    "OIDC",
    withOidc({ requiredClaims: [{ claim: "team", value: "ops" }] }),
    { "oidc-client-id": "shop", "oidc-required-claim": "team=ops" },
  ],
  [
    "AWS IAM",
    withIam(),
    { "authentication-token-webhook-config-file": "/etc/kubernetes/aws-iam-authenticator/kubeconfig.yaml" },
  ],
  [
    "pod IAM, beside an issuer of the user's",
    {
      "cluster/podIamConfig": { serviceAccountIssuer: "https://b" },
      [`${CP}/apiServerExtraArgs`]: { "service-account-issuer": "https://a" },
    },
    { "service-account-issuer": "https://a,https://b" },
  ],
])("the API server gets the arguments for %s", async (_, edits, expected) => {
  expect(byName(controlPlane(await render(edits)).clusterConfiguration.apiServer.extraArgs)).toMatchObject(expected);
});

test("an identity config is read, and not applied", async () => {
  const units = (await check(edited(RENDERED_SITE, withOidc()))).targets.get("default").units();
  expect(units.flatMap(({ members }) => members).filter(({ id }) => id.includes("OIDCConfig"))).toEqual([]);
});

test("the admission exclusions are written, mounted and named to the API server", async () => {
  const config = controlPlane(await render({ [`${CP}/skipAdmissionForSystemResources`]: true }));
  const { extraEnvs, extraVolumes } = config.clusterConfiguration.apiServer;
  const [{ value: path }] = extraEnvs;
  expect(extraVolumes.at(-1)).toMatchObject({ hostPath: path, mountPath: path });
  expect(JSON.parse(contentOf(config, path))).toContainEqual(
    expect.objectContaining({ kind: "Lease", namespace: "kube-node-lease" }),
  );
});

test("the resolver file is an argument, or a field of the group's own kubelet settings", async () => {
  const objects = await render({ ...DNS, [`${WEB}/kubeletConfiguration`]: { maxPods: 50 } });
  const { kubeletExtraArgs } = controlPlane(objects).initConfiguration.nodeRegistration;
  expect(byName(kubeletExtraArgs)["resolv-conf"]).toBe("/etc/resolv.pods");
  expect(load(contentOf(workers(objects), "strategic.yaml")).resolvConf).toBe("/etc/resolv.pods");
});

test.each([
  [{ maxPods: 50 }, ["TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"]],
  [{ tlsCipherSuites: ["TLS_AES_256_GCM_SHA384"] }, ["TLS_AES_256_GCM_SHA384"]],
])("the kubelet settings %j give the ciphers %j", async (settings, ciphers) => {
  const config = workers(await render({ [`${WEB}/kubeletConfiguration`]: settings }));
  expect(load(contentOf(config, "strategic.yaml")).tlsCipherSuites).toEqual(ciphers);
});

test.each([
  ["shop", "10.20.0.4"],
  ["mgmt", "10.20.0.5"],
])("a cluster that %s manages mounts its ISO from %s", async (name, address) => {
  const settings = { "fleetwright/targets/0/providers/tinkerbell/bootstrapIP": "10.20.0.4" };
  const objects = await render({ ...settings, "dc/isoBoot": true, "cluster/managementCluster/name": name });
  expect(machines(objects).bootOptions.isoURL).toBe(`http://${address}:7171/iso/hook.iso`);
});

test("InPlace is the strategy of both kinds of group", async () => {
  const type = { type: "InPlace" };
  const objects = await render({ [`${CP}/upgradeRolloutStrategy`]: type, [`${WEB}/upgradeRolloutStrategy`]: type });
  expect(objects["KubeadmControlPlane/shop"].spec.rollout).toEqual({ strategy: type });
  expect(objects["MachineDeployment/shop-web"].spec.rollout).toEqual({ strategy: type });
});

test("Bottlerocket gets fields in place of files and commands, and a workflow of its own", async () => {
  const kernel = { sysctlSettings: { "vm.swappiness": "1" } };
  const objects = await render({
    ...BOTTLEROCKET,
    ...withMirror(),
    ...withProxy(),
    "web/hostOSConfiguration": { bottlerocketConfiguration: { kernel } },
  });
  expect(Object.keys(workers(objects))).toEqual(["joinConfiguration", "format", "users"]);
  expect(workers(objects).joinConfiguration).toMatchObject({
    pause: { imageRepository: "images.example.com/kubernetes/pause", imageTag: "v1.28.3" },
    bottlerocketBootstrap: { imageRepository: "images.example.com/bootstrap", imageTag: "v1" },
    registryMirror: { endpoint: "mirror.example.com:443/v2" },
    proxy: { httpsProxy: "10.20.1.30:3128" },
    bottlerocket: { kernel },
  });
  expect(contentOf(controlPlane(objects), "kube-vip.yaml")).toContain("path: /var/lib/kubeadm/admin.conf");
  const written = actions(objects).flatMap(({ environment }) => environment?.DEST_PATH ?? []);
  expect(written).toEqual(["/bootconfig.data", "/user-data.toml", "/net.toml"]);
});

describe("what a rendered cluster lacks", () => {
  const login = secret("registry-credentials", "eksa-system", { username: "ops", password: "example-only" });
  testCases("tinkerbell", RENDERED_SITE, [
    [withMirror({ authenticate: true }), "prerequisite?"],
    [{ login, ...withMirror({ authenticate: true }) }, ""],
    [withIam(), "prerequisite?"],
    [BOTTLEROCKET, "prerequisite?"],
    [{ ...releases(), ...ON_BOTTLEROCKET }, "no-release prerequisite?"],
    [{ ...BOTTLEROCKET, "dc/osImageURL": undefined }, "not-renderable prerequisite?"],
    [{ ...withOidc(), "cluster/identityProviderRefs/1": { kind: "OIDCConfig", name: "staff" } }, "not-renderable"],
  ]);
});
