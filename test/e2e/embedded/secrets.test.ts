// Syncs files that SOPS has encrypted, and commits that are signed.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createFleet, fleetwright } from "../../support/cli.ts";
import { configMap, deployment, secret, settings } from "../../support/objects.ts";
import { installConfig, PULL_SECRET } from "../../support/openshift.ts";
import { programs, scratch, script, sshKey } from "../../support/programs.ts";
import { GIT_ENV, git, writeFiles } from "../../support/repo.ts";
import { ageKey } from "../../support/sops.ts";

function fleetWith(files) {
  const folder = scratch();
  return Object.assign(createFleet(files, ["--directory", folder]), {
    folder,
    live: (id) => readFileSync(join(folder, "default", `${id}.yaml`), "utf8"),
  });
}

describe.runIf(programs.sops)("SOPS", () => {
  const key = ageKey();

  test("is checked without a key, applied with one, and masked in every kind", async () => {
    const files = (value) => ({
      "map.yaml": key.encrypt(`# a comment\n${JSON.stringify(configMap("map", "a", { pin: value, on: "yes" }))}`),
      "web.json": key.encrypt(
        JSON.stringify(deployment("web", "a", { env: [{ name: "A", value }] }, { replicas: 2 })),
        "^(value|replicas)$",
        "a.json",
      ),
      "shop.yaml": key.encrypt(installConfig("shop", "aws", { pullSecret: PULL_SECRET }), "^(pullSecret|sshKey)$"),
    });
    const fleet = fleetWith(files("x7q"));
    expect((await fleetwright(["validate", fleet.work, "--strict"])).code).toBe(0);
    expect((await fleetwright(["render", fleet.work])).stdout).not.toContain("ENC[");
    fleet.env = key.env;
    expect(await fleet.sync()).toMatchObject({ stderr: "", code: 0 });
    expect([
      fleet.live("ConfigMap/a/map"),
      fleet.live("Deployment.apps/a/web"),
      fleet.live("Secret/shop/shop-pull-secret"),
    ]).toEqual([/pin: x7q/, /replicas: 2/, new RegExp(btoa(PULL_SECRET))].map((each) => expect.stringMatching(each)));
    const changed = await fleet.change(files("z9w"));
    writeFiles(fleet.folder, { "default/ConfigMap/a/map.yaml": fleet.live("ConfigMap/a/map").replace("z9w", "k3v") });
    const healed = await fleet.sync();
    expect([changed.stdout, healed.status.drift]).toMatchObject([
      expect.stringContaining("/data/pin"),
      [{ corrected: true }],
    ]);
    expect(changed.stdout + healed.stdout + JSON.stringify(healed.status)).not.toMatch(/x7q|z9w|k3v/);
  });

  const two = () =>
    key.encrypt([secret("one", "a", { key: "first-marker" }), secret("two", "a", { key: "second-marker" })]);
  test.each([
    ["another key", (text) => [text, ageKey().env], /none of the operator's keys/],
    ["no key", (text) => [text, {}], /--sops-keys/],
    [
      "a kind of key that is not enabled",
      (text) => [text, { ...key.env, FLEETWRIGHT_SOPS_KEYS: "pgp" }],
      /enabled kind/,
    ],
    ["an edited name", (text) => [text.replace("name: two", "name: three"), key.env], /changed after/],
    ["a document cut out", (text) => [text.split(/^---\n/m)[0], key.env], /changed after/],
    ["no metadata", (text) => [text.replace(/^sops:\n(?: .*\n)*/gm, ""), key.env], /no SOPS metadata/],
  ])("%s blocks the unit, prunes nothing, and holds up no other", async (_, spoil, reason) => {
    const encrypted = two();
    const fleet = Object.assign(fleetWith({ "s.yaml": encrypted, "a.yaml": configMap("a", "a") }), { env: key.env });
    expect(await fleet.sync()).toMatchObject({ stderr: "", code: 0 });
    const [text, env] = spoil(encrypted);
    fleet.env = env;
    const { status } = await fleet.change({ "s.yaml": text, "a.yaml": configMap("a", "a", { mode: "b" }) });
    expect([status.state, status.held[0].reason, fleet.live("ConfigMap/a/a"), fleet.live("Secret/a/two")]).toEqual([
      "blocked",
      ...[reason, /mode: b/, new RegExp(btoa("second-marker"))].map((each) => expect.stringMatching(each)),
    ]);
  });

  test("a vault that the file names is not called, unless it is the operator's", async () => {
    const vault =
      "    hc_vault:\n        - {vault_address: 'http://127.0.0.1:9', engine_path: a, key_name: a, enc: a, created_at: '2026-01-01T00:00:00Z'}\n";
    const fleet = fleetWith({ "s.yaml": two().replaceAll(/^sops:\n/gm, `$&${vault}`) });
    expect((await fleet.sync("--sops-keys", "hc_vault")).status.held[0].reason).toContain("no key of an enabled kind");
  });
});

describe.runIf(programs["ssh-keygen"] && programs.gpg)("with --trusted-keys", () => {
  function sshSigner() {
    const { file, publicKey } = sshKey();
    return { publicKey, settings: { "gpg.format": "ssh", "user.signingkey": file } };
  }

  function pgpSigner() {
    const home = scratch();
    const gpg = (...args) =>
      execFileSync(programs.gpg, ["--homedir", home, "--batch", ...args], { encoding: "utf8", stdio: "pipe" });
    onTestFinished(() => execFileSync("gpgconf", ["--homedir", home, "--kill", "all"], { env: GIT_ENV }));
    gpg("--passphrase", "", "--quick-generate-key", "test@example.com", "ed25519", "sign");
    const program = script("sign", `exec gpg --homedir ${home} "$@"`);
    return {
      publicKey: gpg("--armor", "--export"),
      settings: { "gpg.format": "openpgp", "gpg.program": program, "user.signingkey": "test@example.com" },
    };
  }

  test.each([
    ["SSH", sshSigner],
    ["PGP", pgpSigner],
  ])("only a tip that a trusted %s key signed is applied", async (_, signer) => {
    const [trusted, stranger] = [signer(), signer()];
    const fleet = fleetWith({ "a.yaml": configMap("a") });
    const keys = ["--trusted-keys", join(writeFiles(scratch(), { keys: `# ops\n${trusted.publicKey}` }), "keys")];
    const signAs = (who) =>
      Object.entries({ ...who.settings, "commit.gpgsign": "true" }).map((setting) =>
        git(fleet.work, "config", ...setting),
      );
    const refusal = (why, appliedRevision) => ({
      code: 1,
      status: { state: "blocked", message: expect.stringContaining(why), appliedRevision },
    });

    expect(await fleet.sync(...keys)).toMatchObject(refusal("is not signed", null));
    signAs(trusted);
    const good = fleet.push({ "a.yaml": configMap("a", undefined, { mode: "grün" }) });
    expect((await fleet.sync(...keys)).code).toBe(0);
    signAs(stranger);
    expect(
      await fleet.change({ "a.yaml": null, ...settings({ targets: [{ name: "other" }] }) }, ...keys),
    ).toMatchObject(refusal("no good signature", good));

    const forged = `${git(fleet.work, "cat-file", "commit", good).replace(/^tree \w+/, `tree ${git(fleet.work, "rev-parse", "HEAD^{tree}")}`)}\n`;
    const oid = git(fleet.work, "hash-object", "-t", "commit", "-w", join(writeFiles(scratch(), { forged }), "forged"));
    git(fleet.work, "push", "--force", fleet.origin, `${oid}:refs/heads/main`);
    expect([await fleet.sync(...keys), fleet.live("ConfigMap/default/a")]).toMatchObject([
      refusal("no good signature", good),
      expect.stringContaining("grün"),
    ]);
  });
});
