// The rule on a kubeadm configuration, whichever kind holds it.

import { repeats } from "../../../lib/collections.ts";
import { type Json, listAt, stringAt, valueAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { quote } from "../../../lib/text.ts";
import { parseLooseVersion } from "../../../lib/versions.ts";
import type { Rule } from "../../../model/provider.ts";
import { CONTROL_PLANE, KUBEADM_CONFIG, KUBEADM_CONFIG_TEMPLATE, KUBEADM_KINDS } from "../kinds.ts";
import { ARGUMENT_LISTS } from "../kubeadm.ts";
import { shaped } from "../shape.ts";
import type { KubeadmSpec } from "../types.ts";
import { type Fault, problemsAt } from "./fault.ts";

const BOOTSTRAP_TOKEN = /^[a-z0-9]{6}\.[a-z0-9]{16}$/;
const IMAGE_TAG = /^[\w.-]*$/;
/** These limits are not in the schema, because its findings would quote the value, which may be a secret. */
const LONGEST = { "/files/*/content": 10_240, "/users/*/passwd": 256 };
const NOT_FOR_IGNITION = [
  "/bootCommands/0",
  "/diskSetup/filesystems/*/replaceFS",
  "/diskSetup/filesystems/*/partition",
  "/users/*/inactive",
];

function kubeadmPath(kind: string): string[] {
  if (kind === KUBEADM_CONFIG) return [];
  if (kind === KUBEADM_CONFIG_TEMPLATE) return ["template", "spec"];
  return kind === CONTROL_PLANE ? ["kubeadmConfigSpec"] : ["template", "spec", "kubeadmConfigSpec"];
}

export const kubeadmRules: Rule[] = [
  {
    id: "cluster-api/kubeadm",
    severity: "error",
    reason: "The kubeadm webhooks refuse settings that contradict each other, or that they cannot read.",
    fix: "Keep one of the two, or correct the value.",
    kinds: KUBEADM_KINDS,
    *object(manifest) {
      const holder = shaped(manifest);
      const root = kubeadmPath(manifest.kind);
      const json = valueAt(holder.json, ...root) ?? {};
      const config = json as KubeadmSpec;
      yield* problemsAt(holder, root, [
        ...contradictions(config),
        ...repeatedArguments(json),
        ...secretFaults(json),
        ...ignitionFaults(config, json),
      ]);
      // Only a control plane's webhook looks at these. Elsewhere they matter only if the machine starts a cluster.
      const isControlPlane = root.at(-1) === "kubeadmConfigSpec";
      for (const problem of problemsAt(holder, [...root, "clusterConfiguration"], componentFaults(config)))
        yield isControlPlane ? problem : { ...problem, severity: "warning" };
    },
  },
];

function* contradictions({ files = [], users = [], diskSetup, joinConfiguration }: KubeadmSpec): Iterable<Fault> {
  for (const [[index, file]] of repeats(files.entries(), ([, { path }]) => path))
    yield [["files", index, "path"], `duplicate file path ${quote(file.path)}`];
  for (const [index, file] of files.entries()) {
    if (file.content && file.contentFrom)
      yield [["files", index, "contentFrom"], `file ${quote(file.path)} has both content and contentFrom`];
  }
  for (const [index, user] of users.entries()) {
    if (user.passwd && user.passwdFrom)
      yield [["users", index, "passwdFrom"], "the user has both passwd and passwdFrom"];
  }
  for (const [index, { diskLayout = [] }] of (diskSetup?.partitions ?? []).entries()) {
    const total = diskLayout.reduce((sum, { percentage }) => sum + percentage, 0);
    if (total > 100)
      yield [["diskSetup", "partitions", index, "diskLayout"], `the percentages of diskLayout add up to ${total}`];
  }
  const user = joinConfiguration?.discovery?.file?.kubeConfig?.user;
  if (user?.authProvider && user.exec) {
    const path = ["joinConfiguration", "discovery", "file", "kubeConfig", "user", "exec"];
    yield [path, "the kubeconfig's user has both authProvider and exec"];
  }
}

function* componentFaults({ clusterConfiguration: { etcd, dns } = {} }: KubeadmSpec): Iterable<Fault> {
  if (etcd?.local && etcd.external) yield [["etcd", "external"], "etcd cannot be both local and external"];
  const tags = [
    { path: ["dns", "imageTag"], tag: dns?.imageTag ?? "" },
    { path: ["etcd", "local", "imageTag"], tag: etcd?.local?.imageTag ?? "" },
  ];
  for (const { path, tag } of tags.filter((each) => !IMAGE_TAG.test(each.tag))) {
    const fix = "Use letters, digits, dots, dashes and underscores. Write _ for the + of a version.";
    yield [path, `${path.join(".")} ${quote(tag)} is no valid image tag`, { fix }];
  }
  if (dns?.imageTag && !parseLooseVersion(dns.imageTag.replace("_", "+")))
    yield [["dns", "imageTag"], `dns.imageTag ${quote(dns.imageTag)} is not a version`];
}

function* repeatedArguments(config: Json): Iterable<Fault> {
  for (const path of findFields(config, ARGUMENT_LISTS)) {
    const names = listAt(config, ...path).map((argument) => stringAt(argument, "name"));
    for (const [[index, name]] of repeats(names.entries(), ([, each]) => each))
      yield [[...path, index, "name"], `${path.at(-1)} names must be unique, and ${name} is a duplicate`];
  }
}

function* secretFaults(config: Json): Iterable<Fault> {
  for (const path of findFields(config, ["/initConfiguration/bootstrapTokens/*/token"])) {
    if (!BOOTSTRAP_TOKEN.test(stringAt(config, ...path) ?? ""))
      yield [path, "a bootstrap token must be 6 and 16 lower-case letters or digits, joined by a dot"];
  }
  for (const [pointer, limit] of Object.entries(LONGEST)) {
    for (const path of findFields(config, [pointer])) {
      const { length } = [...(stringAt(config, ...path) ?? "")];
      const fix = `Keep it in a Secret, and name that in ${path.at(-1)}From.`;
      if (length > limit) yield [path, `${path.at(-1)} has ${length} characters, and the limit is ${limit}`, { fix }];
    }
  }
}

function* ignitionFaults({ format, ignition, files = [], diskSetup }: KubeadmSpec, json: Json): Iterable<Fault> {
  if (format !== "ignition") {
    if (Object.keys(ignition?.containerLinuxConfig ?? {}).length > 0)
      yield [["ignition"], "ignition is set, so format must be ignition"];
    return;
  }
  for (const path of findFields(json, NOT_FOR_IGNITION).filter((each) => valueAt(json, ...each)))
    yield [path, `${path.findLast((step) => typeof step === "string")} cannot be used with the format ignition`];
  for (const [index, { encoding }] of files.entries()) {
    if (encoding?.startsWith("gzip"))
      yield [["files", index, "encoding"], `encoding ${encoding} cannot be used with the format ignition`];
  }
  for (const [index, { tableType }] of (diskSetup?.partitions ?? []).entries()) {
    if (tableType && tableType !== "gpt")
      yield [["diskSetup", "partitions", index, "tableType"], "tableType must be gpt with the format ignition"];
  }
}
