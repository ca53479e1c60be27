// Follows the tutorial and the guides, as their Markdown has them. ../cluster/manual.test.ts follows the guide to moving in.

import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { application } from "../../support/entry-points.ts";
import { cloneOf, FLUX_REPOSITORY } from "../../support/manual-flux.ts";
import { stepsOf } from "../../support/manual-pages.ts";
import { createReader } from "../../support/manual-reader.ts";
import { CAPI, custom, deployment, INFRA } from "../../support/objects.ts";
import { programs, ROOT } from "../../support/programs.ts";
import { writeFiles } from "../../support/repo.ts";

const READY = 'status: { observedGeneration: 1, conditions: [{ type: Ready, status: "True" }] }\n';

/** What Cluster API and its Tinkerbell provider leave behind when they put a worker of lis-shop on a server. */
function machineOn(server) {
  const labels = { "cluster.x-k8s.io/cluster-name": "lis-shop", "cluster.x-k8s.io/deployment-name": "lis-shop-web" };
  const name = "lis-shop-web-x7k2p";
  const labelled = (api, kind, spec) => {
    const object = custom(api, kind, [name, "eksa-system"], spec);
    return { ...object, metadata: { ...object.metadata, labels } };
  };
  const hardwareAffinity = { required: [{ labelSelector: { matchLabels: { role: "web" } } }] };
  return {
    [`TinkerbellMachine.${INFRA}/eksa-system/${name}.yaml`]: labelled(`${INFRA}/v1beta1`, "TinkerbellMachine", {
      hardwareName: server,
      hardwareAffinity,
    }),
    [`Machine.cluster.x-k8s.io/eksa-system/${name}.yaml`]: {
      ...labelled(CAPI, "Machine", { clusterName: "lis-shop", infrastructureRef: { name } }),
      status: { phase: "Running" },
    },
  };
}

const events = {
  "lis-cafe becomes ready": (reader) =>
    appendFileSync(reader.path("../live/lis/Cluster.anywhere.eks.amazonaws.com/clusters/lis-cafe.yaml"), READY),
  "the soak ends": (reader) =>
    reader.run(`grep -v soak: fleetwright.yaml > new && mv new fleetwright.yaml
      git commit -am "Do not wait"
      git push`),
  "a machine runs on lis-web-02": (reader) => {
    writeFiles(reader.path("../live/lis"), machineOn("lis-web-02"));
    const lines = ["   labels:", "+    v1alpha1.tinkerbell.org/ownerName: lis-shop-web-x7k2p"];
    const file = "../live/lis/Hardware.tinkerbell.org/eksa-system/lis-web-02.yaml";
    return reader.follow([{ type: "edit", where: "the claim", file, lines }]);
  },
  "the daemon has read the last commit": (reader) =>
    reader.follow([
      { type: "commands", where: "the wait", script: "fleetwright get targets\n", shown: "...\nlis suspended ..." },
    ]),
  "the repository is for Argo CD": (reader) =>
    reader.run(
      `cd "${cloneOf({ "argocd/shop.yaml": application("shop", "apps/shop"), "apps/shop/web.yaml": deployment("web") })}"`,
    ),
};

async function onPracticeFleet(...steps) {
  await createReader({ events }).follow([...stepsOf("guides/README.md"), ...steps.flat()]);
}

/** The pages of one row share a practice fleet, which saves the time of making another. */
const ON_PRACTICE_FLEET = [
  ["concepts.md", "guides/replace-a-server.md", "guides/upgrade.md", "guides/retire-a-cluster.md"],
  ["guides/add-a-cluster.md", "guides/recover.md"],
];

test("every guide has a test", () => {
  const others = ["README.md", "call-off-an-upgrade.md", "review-pull-requests.md", "move-in.md"];
  const guides = readdirSync(join(ROOT, "docs", "guides")).filter((file) => !others.includes(file));
  expect(ON_PRACTICE_FLEET.flat()).toEqual(expect.arrayContaining(guides.map((file) => `guides/${file}`)));
});

test("the tutorial works as written", () => createReader().follow(stepsOf("tutorial.md")));

test.each(ON_PRACTICE_FLEET.map((pages) => [pages.join(", "), pages]))("a reader can follow %s", (_, pages) =>
  onPracticeFleet(...pages.map((page) => stepsOf(page))),
);

test("call-off-an-upgrade.md works as written, while an upgrade waits for its canary", () => {
  const upgrade = stepsOf("guides/upgrade.md");
  const untilTheSoak = upgrade.slice(
    0,
    upgrade.findIndex(({ name }) => name === "the soak ends"),
  );
  return onPracticeFleet(untilTheSoak, stepsOf("guides/call-off-an-upgrade.md"));
});

test.runIf(programs.kustomize)("review-pull-requests.md works as written", () =>
  createReader({ folder: cloneOf(FLUX_REPOSITORY), events }).follow(stepsOf("guides/review-pull-requests.md")),
);

describe("a wrong page fails", () => {
  const block = (language, body) => `\`\`\`${language}\n${body}\n\`\`\`\n`;
  const printing = block("sh", "echo one; echo two");

  test.each([
    ["a command that fails", block("sh", "false"), "ended with 1"],
    ["a failure before the last command", block("sh", "false\ntrue"), "before the last one"],
    ["a failure before an expected one", `<!-- exit 1 -->\n${block("sh", "false\nfalse")}`, "before the last one"],
    ["an expected failure that does not come", `<!-- exit 1 -->\n${block("sh", "true")}`, "ended with 0"],
    ["a line that is not printed", printing + block("text", "one\nthree"), "other output"],
    ["a line that is left out without dots", printing + block("text", "one"), "other output"],
    ["lines in the wrong order", printing + block("text", "...\ntwo\n...\none\n..."), "other output"],
    ["an edit that does not fit", block("sh", "echo a > file") + block("diff", "# file\n-b"), "fits 0 places"],
    ["a block in a language that is not run", block("bash", "false"), "does not know"],
    ["a command in a sentence", "Run `fleetwright sync`.", "would not be run"],
  ])("on %s", async (_, markdown, message) => {
    const follow = async () => createReader().follow(stepsOf("page.md", markdown));
    await expect(follow()).rejects.toThrow(message);
  });
});
