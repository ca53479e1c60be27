// Checks the configs that a cluster has beside its machines: for logging in, and for EKS Anywhere's own Flux.

import { compareText } from "../../../lib/collections.ts";
import { changedPaths, formatPath, type Json, listAt, type Path, valueAt } from "../../../lib/json.ts";
import { findFields, withField, withoutPaths } from "../../../lib/json-pointer.ts";
import { didYouMean, quote } from "../../../lib/text.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { type Cluster, type Config, configOf } from "../clusters.ts";
import { AWS_IAM_CONFIG, FLUX_CONFIG, GITOPS_CONFIG, OIDC_CONFIG } from "../kinds.ts";
import { normalizedAt } from "../normalize.ts";
import { oidcFlags } from "../render/identity.ts";
import type { AwsIamSpec, FluxSpec, GitOpsSpec, OidcSpec } from "../types.ts";
import { type Change, onChange } from "./cluster-change.ts";
import { error, onCluster } from "./define.ts";

const IAM_BACKENDS = ["EKSConfigMap", "CRD", "DynamicFile"];
const KEY_ALGORITHMS = ["rsa", "ecdsa", "ed25519"];
const REPOSITORY_NAME = /^[\w.-]+$/;
/** EKS Anywhere is stricter than git: at most one dot or slash, and no dash before it. */
const BRANCH_NAME = /^[\w+,]+\.?\/?[\w+,-]+$/;
const CONFIG_FOLDERS = ["/clusterConfigPath", "/flux/github/clusterConfigPath"];
const MANAGED_BY = "anywhere.eks.amazonaws.com/managed-by";

export const companionRules: Rule[] = [
  {
    ...error("oidc-config", "The API server cannot check logins with this config.", "Correct the OIDCConfig."),
    kinds: [OIDC_CONFIG],
    object: (manifest) => oidcProblems(configOf(manifest)),
  },
  onCluster(
    error(
      "oidc-arguments",
      "EKS Anywhere takes the OIDC settings from one place only.",
      "Remove the argument, and set it in the OIDCConfig.",
    ),
    function* ({ oidc, manifest, groups: [{ spec, path }] }) {
      if (!oidc) return;
      for (const flag of Object.keys(oidcFlags(oidc.spec))) {
        if (spec.apiServerExtraArgs?.[flag] === undefined) continue;
        yield {
          at: manifest.document.locate(["spec", ...path, "apiServerExtraArgs", flag], "key"),
          message: `apiServerExtraArgs cannot set ${flag}, because the cluster uses the OIDCConfig ${oidc.name}`,
        };
      }
    },
  ),
  {
    ...error("iam-config", "EKS Anywhere cannot set up IAM logins with this config.", "Correct the AWSIamConfig."),
    kinds: [AWS_IAM_CONFIG],
    object: (manifest) => iamProblems(configOf(manifest)),
  },
  {
    ...error("gitops-config", "EKS Anywhere cannot set up Flux with this config.", "Correct the config."),
    kinds: [FLUX_CONFIG, GITOPS_CONFIG],
    object: (manifest) =>
      manifest.kind === FLUX_CONFIG ? fluxProblems(configOf(manifest)) : gitOpsProblems(configOf(manifest)),
  },
  onChange(
    {
      ...error(
        "immutable-companion",
        "EKS Anywhere refuses to change these fields of an identity or GitOps config.",
        "Keep the old value. A workload cluster can be given an OIDCConfig with another name instead.",
      ),
      refused: "unless-rendered",
    },
    function* (change) {
      const { now, old } = change;
      yield* frozenProblems(change, "gitOps", [[]]);
      yield* frozenProblems(change, "awsIam", [["awsRegion"], ["partition"], ["backendMode"]]);
      if (old.oidc?.manifest.object.metadata.annotations?.[MANAGED_BY]) return;
      for (const problem of frozenProblems(change, "oidc", [[]])) {
        // The live config of a workload cluster may have the annotation, although git lacks it.
        const message = `${problem.message}, unless the live config is annotated ${MANAGED_BY}`;
        yield now.isSelfManaged ? problem : { ...problem, message, severity: "warning" };
      }
    },
  ),
];

/** A config's spec as its webhook compares it. */
function comparable(config: Config<unknown>, { management }: Cluster): Json {
  const spec = normalizedAt(config) ?? {};
  // eksctl fills in this folder.
  const defaulted = findFields(spec, CONFIG_FOLDERS).filter(
    (path) => valueAt(spec, ...path) === `clusters/${management}`,
  );
  const modes = listAt(spec, "backendMode").map(String).sort(compareText);
  return withField(withoutPaths(spec, defaulted), ["backendMode"], modes);
}

function* frozenProblems(
  change: Change,
  which: "gitOps" | "awsIam" | "oidc",
  frozen: readonly Path[],
): Iterable<Problem> {
  const [now, old] = [change.now[which], change.old[which]];
  if (!now || !old || now.manifest.id !== old.manifest.id) return;
  const [spec, oldSpec] = [comparable(now, change.now), comparable(old, change.old)];
  for (const field of frozen) {
    const [path] = changedPaths(valueAt(spec, ...field), valueAt(oldSpec, ...field), field);
    if (!path) continue;
    yield {
      at: now.at(...path),
      message: `${formatPath(path)} of ${now.manifest.object.kind} ${now.name} is immutable`,
    };
  }
}

function* missing({ manifest, at }: Config<unknown>, paths: readonly Path[]): Iterable<Problem> {
  for (const path of paths) {
    if (valueAt(manifest.object, "spec", ...path)) continue;
    yield { at: at(...path), message: `the ${manifest.object.kind} needs ${formatPath(path)}` };
  }
}

function* oidcProblems(config: Config<OidcSpec>): Iterable<Problem> {
  const { issuerUrl, requiredClaims = [] } = config.spec;
  yield* missing(config, [["clientId"], ["issuerUrl"]]);
  if (issuerUrl && !(/^https:\/\/\S+$/i.test(issuerUrl) && URL.canParse(issuerUrl)))
    yield { at: config.at("issuerUrl"), message: "issuerUrl must be a URL that starts with https://" };
  else if (issuerUrl && /[?#]|^https:\/\/[^/]*@/i.test(issuerUrl))
    yield {
      at: config.at("issuerUrl"),
      message: "the API server does not start if issuerUrl has a query, a fragment or a login",
    };
  if (requiredClaims.length > 1)
    yield { at: config.at("requiredClaims", 1), message: "EKS Anywhere takes only one entry in requiredClaims" };
}

function* iamProblems(config: Config<AwsIamSpec>): Iterable<Problem> {
  const { backendMode, mapRoles = [], mapUsers = [] } = config.spec;
  yield* missing(config, [
    ["awsRegion"],
    ...mapRoles.flatMap((_, index) => ["roleARN", "username"].map((field) => ["mapRoles", index, field])),
    ...mapUsers.flatMap((_, index) => ["userARN", "username"].map((field) => ["mapUsers", index, field])),
  ]);
  if (backendMode.length === 0) yield { at: config.at("backendMode"), message: "backendMode needs at least one entry" };
  for (const [index, mode] of backendMode.entries()) {
    const at = () => config.at("backendMode", index);
    if (mode === "MountedFile")
      yield {
        at: at(),
        message: "EKS Anywhere does not offer the backendMode MountedFile",
        fix: "Use EKSConfigMap or CRD.",
      };
    else if (!IAM_BACKENDS.includes(mode))
      yield {
        at: at(),
        severity: "warning",
        message: `the authenticator is not known to have the backendMode ${quote(mode)}`,
        fix: didYouMean(mode, IAM_BACKENDS),
      };
    else if (mode === "EKSConfigMap" && mapRoles.length + mapUsers.length === 0)
      yield {
        at: at(),
        severity: "warning",
        message: "with EKSConfigMap, nobody can log in without mapRoles or mapUsers",
      };
  }
}

function* fluxProblems(config: Config<FluxSpec>): Iterable<Problem> {
  const { git, github, branch } = config.spec;
  if (Boolean(git) === Boolean(github))
    yield { at: config.at(git ? "git" : "github"), message: "a FluxConfig needs exactly one of git and github" };
  if (github) yield* githubProblems(config, ["github"], github.repository);
  yield* branchProblems(config, ["branch"], branch);
  if (git && !/^ssh:\/\//i.test(git.repositoryUrl))
    yield {
      at: config.at("git", "repositoryUrl"),
      message: "repositoryUrl must start with ssh://",
      fix: "Write it as ssh://git@example.com/owner/repository.git",
    };
  if (git?.sshKeyAlgorithm && !KEY_ALGORITHMS.includes(git.sshKeyAlgorithm))
    yield {
      at: config.at("git", "sshKeyAlgorithm"),
      message: `sshKeyAlgorithm must be rsa, ecdsa or ed25519, not ${quote(git.sshKeyAlgorithm)}`,
    };
}

function* gitOpsProblems(config: Config<GitOpsSpec>): Iterable<Problem> {
  const github = config.spec.flux?.github;
  yield* githubProblems(config, ["flux", "github"], github?.repository);
  yield* branchProblems(config, ["flux", "github", "branch"], github?.branch);
}

function* githubProblems(config: Config<unknown>, path: Path, repository: string | undefined): Iterable<Problem> {
  yield* missing(config, [
    [...path, "owner"],
    [...path, "repository"],
  ]);
  if (repository && !REPOSITORY_NAME.test(repository))
    yield {
      at: config.at(...path, "repository"),
      message: "repository must be a bare name, of letters, digits, '_', '-' and '.'",
    };
}

function* branchProblems({ at }: Config<unknown>, path: Path, branch: string | undefined): Iterable<Problem> {
  if (!branch || BRANCH_NAME.test(branch)) return;
  yield {
    at: at(...path),
    message: `EKS Anywhere refuses the branch name ${quote(branch)}`,
    fix: "Use a name with at most one dot or slash, and no dash before that.",
  };
}
