// The examples that `--help` ends with, by command.

const REPO = "--repo https://git.example.com/ops/fleet.git";

export const EXAMPLES: Readonly<Record<string, readonly string[]>> = {
  fleetwright: [
    "init my-fleet --provider tinkerbell",
    "validate my-fleet",
    "plan my-fleet --base origin/main",
    `run ${REPO}`,
    "get clusters",
  ],
  validate: [
    "validate",
    "validate --follow",
    "validate --base origin/main --format github",
    "validate --format sarif > fleetwright.sarif",
  ],
  plan: ["plan --base origin/main", "plan --base origin/main --status", "plan --base HEAD --format json"],
  comment: ["comment --status", `comment --base origin/main --pr 12 --forge gitea ${REPO}`],
  preflight: ["preflight --allow-network 10.20.8.0/24 --base origin/main"],
  render: ["render --target ams", "render --follow --list"],
  diff: ["diff --context ams-mgmt"],
  sync: [`sync ${REPO} --wait`, "sync --repo . --directory /tmp/try"],
  run: [`run ${REPO} --commit-status --forge gitea`, `run ${REPO} --report-only`],
  status: ["status", `status ${REPO} --wait main --timeout 30m`],
  get: ["get clusters", "get servers --target ams", `get rollouts --format json ${REPO}`],
  describe: ["describe store-05", "describe shop/web --target ams", "describe target/ams"],
  history: ["history store-05", "history --drift --since 30d"],
  ui: ["ui", `ui ${REPO} --listen 127.0.0.1:9000`],
  kubeconfig: ["kubeconfig store-05 > store-05.kubeconfig", `kubeconfig store-05 ${REPO}`],
  upgrade: ["upgrade --to v1.34.1 store-05", "upgrade --to 1.34 --target ams"],
  approve: ["approve store-05 --base origin/main", "approve ams-web-02 --base origin/main --status", "approve --prune"],
  completion: [
    "completion bash > ~/.local/share/bash-completion/completions/fleetwright",
    'completion zsh > "$fpath[1]/_fleetwright"',
    "completion fish > ~/.config/fish/completions/fleetwright.fish",
  ],
  init: ["init my-fleet --provider gcp", "init --write"],
  vendor: ["vendor", "vendor --check", "vendor --update --allow-host charts.example.com"],
  explain: ["explain tinkerbell/no-spare", "explain olm"],
  pull: ["schemas pull --target ams"],
};
