// Points containerd at the cluster's proxy and registry mirror, on Ubuntu and Red Hat.

import { type Json, type JsonObject, listAt, objectAt, stringAt } from "../../../lib/json.ts";
import { withField } from "../../../lib/json-pointer.ts";
import { shellWord } from "../../../lib/text.ts";
import type { Cluster } from "../clusters.ts";
import { apiEndpoint, MIRROR_LOGIN, type Mirror, mirrorOf } from "./mirror.ts";
import { type Additions, file, fileFromSecret } from "./node-parts.ts";
import { bypassedOnNode, proxyVariables } from "./proxy.ts";

const HOSTS = "/etc/containerd/certs.d";
const APPENDIX = "/etc/containerd/config_append.toml";
const PROXY_UNIT = "/etc/systemd/system/containerd.service.d/http-proxy.conf";
const LOGIN = "/etc/containerd/mirror-login";

/** Paths, commands and their order are EKS Anywhere's, so that a cluster which it made can be adopted as it is. */
export function containerdAdditions(cluster: Cluster): Additions {
  const mirror = mirrorOf(cluster);
  const hasProxy = cluster.spec.proxyConfiguration !== undefined;
  if (!mirror && !hasProxy) return { files: [], commands: [] };
  const login = mirror?.authenticate ? loginAdditions(mirror) : { files: [], commands: [] };
  return {
    files: [...(hasProxy ? [proxyFile(cluster)] : []), ...(mirror ? mirrorFiles(mirror) : []), ...login.files],
    commands: [
      ...login.commands,
      ...(mirror ? [`cat ${APPENDIX} >> /etc/containerd/config.toml`] : []),
      "sudo systemctl daemon-reload",
      "sudo systemctl restart containerd",
    ],
  };
}

function textOf(lines: readonly string[]): string {
  return `${lines.join("\n")}\n`;
}

function proxyFile(cluster: Cluster): JsonObject {
  const variables = Object.entries(proxyVariables(cluster, bypassedOnNode(cluster)));
  return file(PROXY_UNIT, textOf(["[Service]", ...variables.map(([name, value]) => `Environment="${name}=${value}"`)]));
}

/** The mirror has a file of its own, for images that name it directly. */
function hostsOf(mirror: Mirror): { server: string; path: string; table: string }[] {
  return [...new Map([[mirror.base, ""], ...mirror.folders])].map(([server, folder]) => ({
    server,
    path: `${HOSTS}/${server}/hosts.toml`,
    table: `host.${JSON.stringify(`https://${apiEndpoint(mirror, folder)}`)}`,
  }));
}

function mirrorFiles(mirror: Mirror): JsonObject[] {
  const { base, caCertContent, insecureSkipVerify } = mirror;
  const authority = `${HOSTS}/${base}/ca.crt`;
  const settings = [
    '  capabilities = ["pull", "resolve"]',
    // The address has its /v2 already, and containerd would add another.
    "  override_path = true",
    ...(caCertContent ? [`  ca = "${authority}"`] : []),
    ...(insecureSkipVerify ? ["  skip_verify = true"] : []),
  ];
  return [
    ...(caCertContent ? [file(authority, textOf([caCertContent.trimEnd()]))] : []),
    file(APPENDIX, textOf(['[plugins."io.containerd.grpc.v1.cri".registry]', `  config_path = "${HOSTS}"`])),
    ...hostsOf(mirror).map(({ server, path, table }) =>
      file(path, textOf([`server = "https://${server}"`, "", `[${table}]`, ...settings])),
    ),
  ];
}

/**
 * EKS Anywhere writes the login into the kubeadm configuration, where anyone who may read clusters sees it.
 * Here the node gets it from the Secret, and adds the same header to the same files.
 */
function loginAdditions(mirror: Mirror): Additions {
  const token = `"$(printf %s:%s "$(cat ${LOGIN}/username)" "$(cat ${LOGIN}/password)" | base64 -w0)"`;
  const format = `'  [%s.header]\\n    authorization = "Basic %s"\\n'`;
  return {
    files: ["username", "password"].map((key) =>
      fileFromSecret(`${LOGIN}/${key}`, { name: MIRROR_LOGIN, key }, "0600"),
    ),
    commands: hostsOf(mirror).map(
      ({ path, table }) => `printf ${format} ${shellWord(table)} ${token} >> ${shellWord(path)}`,
    ),
  };
}

/** Matches the two lines of a login that is written into hosts.toml. */
const WRITTEN_LOGIN = /^ *\[host\..*\.header\]\n *authorization = .*\n?/m;

/** Says how a kubeadm configuration logs in to the mirror, and returns it without that. */
export function splitOffLogin(config: Json | undefined): {
  login: "from-secret" | "written-out" | "none";
  rest: JsonObject;
} {
  const files = listAt(config, "files");
  const others = files.filter((each) => !stringAt(each, "path")?.startsWith(LOGIN));
  if (others.length < files.length) {
    const commands = listAt(config, "preKubeadmCommands").filter((command) => !String(command).includes(LOGIN));
    return { login: "from-secret", rest: { ...objectAt(config), files: others, preKubeadmCommands: commands } };
  }
  const contentOf = (each: Json) => stringAt(each, "content") ?? "";
  if (!files.some((each) => WRITTEN_LOGIN.test(contentOf(each)))) return { login: "none", rest: objectAt(config) };
  const bare = files.map((each) =>
    contentOf(each) ? withField(each, ["content"], contentOf(each).replace(WRITTEN_LOGIN, "")) : each,
  );
  return { login: "written-out", rest: { ...objectAt(config), files: bare } };
}
