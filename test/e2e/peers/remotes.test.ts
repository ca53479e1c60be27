// Puts one table of remotes, proxies and certificates to real git and to fleetwright, and expects the same of both.

import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fleetwright } from "../../support/cli.ts";
import { startGitServer } from "../../support/git-server.ts";
import { serveForTest } from "../../support/http-server.ts";
import { startForwardProxy, startSocksProxy, startTlsFront } from "../../support/network.ts";
import { configMap } from "../../support/objects.ts";
import {
  certificate,
  certificateChain,
  freePort,
  programs,
  runProgram,
  scratch,
  script,
  sshKey,
} from "../../support/programs.ts";
import { createRepo, GIT_ENV, git, writeFiles } from "../../support/repo.ts";

const TOKEN = "MARKER-token";
const LOGIN = `Basic ${btoa(`ops:${TOKEN}`)}`;
const FILES = { "a.yaml": configMap("a") };

const sync = ({ url, flags = [], env }) =>
  fleetwright(["sync", "--repo", url, "--directory", scratch(), ...flags], env);

function clone({ url, env }) {
  const options = { env: { ...GIT_ENV, HOME: scratch(), GIT_TERMINAL_PROMPT: "0", ...env } };
  return runProgram("git", ["clone", "--branch", "main", url, scratch()], options);
}

const gitConfig = (text) => ({ HOME: writeFiles(scratch(), { ".gitconfig": text }) });
const portOf = (url) => Number(new URL(url).port);
const redirectTo = (root, status = 301) =>
  serveForTest(({ url }, response) => response.writeHead(status, { location: root + url }).end());

function needsLogin({ headers }, response) {
  return headers.authorization !== LOGIN && response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
}

async function secure(origin, more = {}) {
  const chain = certificateChain();
  const { url, root } = await startGitServer(origin, { tls: { ...chain.server, ...more } });
  // Only a proxy of ours knows where this name is.
  const byName = url.replace("127.0.0.1", "server.invalid");
  return { url, byName, root, chain, trust: { GIT_SSL_CAINFO: chain.root } };
}

/** Stands in for the ssh program: it runs the command on this machine. */
function fakeSsh(name = "ssh") {
  const folder = scratch();
  const file = script(name, `[ "$1" = -G ] && exit 0; exec sh -c "\${@: -1}"`, folder);
  return { file, PATH: `${folder}:${GIT_ENV.PATH}` };
}

function movedTo(origin, name) {
  const path = join(scratch(), name);
  git(origin, "clone", "--bare", ".", path);
  return path;
}

const WORKING = {
  "a URL that ends with a slash": async (origin) => ({ url: `${(await startGitServer(origin)).url}/` }),
  "a redirect that adds .git": async (origin) => {
    const intercept = ({ url }, response) =>
      !url.startsWith("/fleet.git/") &&
      response.writeHead(301, { location: url.replace("/fleet/", "/fleet.git/") }).end();
    return { url: `${(await startGitServer(origin, { intercept })).root}/fleet` };
  },
  "a redirect to another host": async (origin) => ({
    url: `${await redirectTo((await startGitServer(origin)).root, 302)}/fleet.git`,
  }),
  "a redirect from http to https": async (origin) => {
    const { root, trust } = await secure(origin);
    return { url: `${await redirectTo(root)}/fleet.git`, env: trust };
  },
  "a server that does not say what HEAD names": async (origin) => {
    const rewrite = (output) => Buffer.from(output.toString("latin1").replace("symref=HEAD", "unused=HEAD"), "latin1");
    return startGitServer(origin, { rewrite });
  },
  "a HEAD that names a missing branch": (origin) => {
    git(origin, "symbolic-ref", "HEAD", "refs/heads/master");
    return { url: origin, flags: ["--branch", "main"] };
  },
  "a file URL with a host and an escape": (origin) => ({
    url: `file://localhost${movedTo(origin, "our fleet.git").replace(" ", "%20")}`,
  }),
  "a path without its .git": (origin) => ({ url: movedTo(origin, "fleet.git").replace(/\.git$/, "") }),
  "a login in the URL": async (origin) => ({
    url: (await startGitServer(origin, { intercept: needsLogin })).url.replace("//", `//ops:${TOKEN}@`),
  }),
  "a credential helper": async (origin) => ({
    ...(await startGitServer(origin, { intercept: needsLogin })),
    env: gitConfig(`[credential]\nhelper = ${script("helper", `echo username=ops; echo password=${TOKEN}`)}\n`),
  }),
  "http.extraHeader": async (origin) => ({
    ...(await startGitServer(origin, { intercept: needsLogin })),
    env: gitConfig(`[http]\nextraHeader = Authorization: ${LOGIN}\n`),
  }),
  "url.insteadOf": async (origin) => ({
    url: "ours:fleet.git",
    env: gitConfig(`[url "${(await startGitServer(origin)).root}/"]\ninsteadOf = ours:\n`),
  }),

  "ssh+git://": (origin) => ({ url: `ssh+git://git@server.invalid${origin}`, env: { PATH: fakeSsh().PATH } }),
  "an escape in an SSH URL": (origin) => ({
    url: `ssh://git@server.invalid:22${movedTo(origin, "our fleet").replace(" ", "%20")}`,
    env: { PATH: fakeSsh().PATH },
  }),
  "an @ in an SSH path and user": (origin) => ({
    url: `ops@example.com@server.invalid:${movedTo(origin, "fleet@2")}`,
    env: { PATH: fakeSsh().PATH },
  }),
  GIT_SSH_COMMAND: (origin) => ({
    url: `git@server.invalid:${origin}`,
    env: { GIT_SSH_COMMAND: `${fakeSsh("wrapper").file} -i "our key"` },
  }),

  "a CA file with only the issuing authority": async (origin) => {
    const { url, chain } = await secure(origin);
    const env = gitConfig(`[http]\nsslCAInfo = ${chain.issuer}\n`);
    return { url, env, flags: ["--git-ca-file", chain.issuer] };
  },
  "http.sslCAInfo for one host": async (origin) => {
    const { url, root, chain } = await secure(origin);
    return { url, env: gitConfig(`[http "${root}"]\nsslCAInfo = ${chain.root}\n`) };
  },
  "a client certificate": async (origin) => {
    const client = certificate(scratch(), "client");
    const { url, trust } = await secure(origin, { requestCert: true, ca: client.cert });
    return { url, env: { ...trust, GIT_SSL_CERT: client.certFile, GIT_SSL_KEY: client.keyFile } };
  },

  "a proxy without a scheme": async (origin) => {
    const { byName, trust } = await secure(origin);
    return {
      url: byName,
      env: { ...trust, HTTPS_PROXY: (await startForwardProxy([byName])).url.slice("http://".length) },
    };
  },
  "a proxy with a login": async (origin) => {
    const { byName, trust } = await secure(origin);
    const proxy = await startForwardProxy([byName], "ops:p@ss");
    return { url: byName, env: { ...trust, https_proxy: proxy.url.replace("//", "//ops:p%40ss@") } };
  },
  "a SOCKS proxy in ALL_PROXY": async (origin) => {
    const { url, byName, trust } = await secure(origin);
    return { url: byName, env: { ...trust, ALL_PROXY: `socks5h://${await startSocksProxy(portOf(url))}` } };
  },
  "http.proxy": async (origin) => {
    const { byName, trust } = await secure(origin);
    return {
      url: byName,
      env: { ...trust, ...gitConfig(`[http]\nproxy = ${(await startForwardProxy([byName])).url}\n`) },
    };
  },
  ...Object.fromEntries(
    ["127.0.0.0/8", "example.com, 127.0.0.1", "*"].map((exceptions) => [
      `NO_PROXY=${exceptions}`,
      async (origin) => {
        const { url, trust } = await secure(origin);
        return { url, env: { ...trust, HTTPS_PROXY: (await startForwardProxy([])).url, NO_PROXY: exceptions } };
      },
    ]),
  ),
};

/** Each says why it fails. git fails too, unless `gitClones`: there we differ on purpose. */
const REFUSED = {
  "SHA-256 ids": () => {
    const url = writeFiles(scratch(), FILES);
    git(url, "init", "--object-format=sha256", "--initial-branch=main");
    git(url, "add", "--all");
    git(url, "commit", "--message", "first");
    return { url, gitClones: true, says: "SHA-256" };
  },
  "http.sslVerify=false": async (origin) => ({
    url: (await secure(origin)).url,
    env: gitConfig("[http]\nsslVerify = false\n"),
    gitClones: true,
    says: "even if http.sslVerify is off",
  }),
  "the dumb protocol": async (origin) => {
    git(origin, "update-server-info");
    const root = await serveForTest(({ url }, response) => {
      try {
        response.end(readFileSync(join(origin, url.split("?")[0])));
      } catch {
        response.writeHead(404).end();
      }
    });
    return { url: root, gitClones: true, says: "dumb HTTP protocol" };
  },
  "a redirect from https to http": async (origin) => {
    const [{ root }, chain] = [await startGitServer(origin), certificateChain()];
    const port = await startTlsFront(portOf(await redirectTo(root)), chain.server);
    const env = { GIT_SSL_CAINFO: chain.root };
    return { url: `https://127.0.0.1:${port}/fleet.git`, env, gitClones: true, says: "without TLS" };
  },
  "git://": async () => ({ url: `git://127.0.0.1:${await freePort()}/fleet`, says: "git:// is not supported" }),
  "a certificate for another name": async (origin) => {
    const { url, trust } = await secure(origin);
    const other = url.replace("127.0.0.1", "other.invalid");
    return {
      url: other,
      env: { ...trust, HTTPS_PROXY: (await startForwardProxy([other])).url },
      says: "does not match",
    };
  },
  "a proxy that wants a login": async (origin) => {
    const { byName } = await secure(origin);
    const proxy = await startForwardProxy([byName], "ops:right");
    return { url: byName, env: { HTTPS_PROXY: proxy.url.replace("//", `//ops:${TOKEN}@`) }, says: "HTTP 407" };
  },
  "a proxy of an unknown kind": async (origin) => ({
    url: (await secure(origin)).url,
    env: { HTTPS_PROXY: `ftp://ops:${TOKEN}@127.0.0.1:1` },
    says: "HTTPS_PROXY must be",
  }),
  "a redirect to a login page": async () => ({
    url: await serveForTest(({ url }, response) =>
      url === "/login" ? response.end("<html>") : response.writeHead(302, { location: "/login" }).end(),
    ),
    says: "perhaps for a login",
  }),
  "a refusal with a reason": async () => ({
    url: await serveForTest((_, response) =>
      response.writeHead(403, { "content-type": "text/plain" }).end(`Token ${TOKEN} lacks single sign-on.\n`),
    ),
    env: { FLEETWRIGHT_GIT_TOKEN: TOKEN },
    says: "Token (hidden) lacks single sign-on",
  }),
  "http.followRedirects=false": async (origin) => ({
    url: `${await redirectTo((await startGitServer(origin)).root)}/fleet.git`,
    env: gitConfig("[http]\nfollowRedirects = false\n"),
    says: "was not followed",
  }),
  "an error in the middle of a pack": async (origin) => {
    const rewrite = (output, { method }) => (method === "GET" ? output : Buffer.from("0008NAK\n0011\x03disk on fire"));
    return { ...(await startGitServer(origin, { rewrite })), says: "the server says: disk on fire" };
  },
  "no commit": () => ({ url: createRepo().origin, says: "Push a first commit" }),
  "a stray % in the password": async (origin) => ({
    url: (await startGitServer(origin, { intercept: needsLogin })).url.replace("//", "//ops:100%@"),
    says: "access denied",
  }),
};

describe.runIf(programs.openssl)("a remote", () => {
  test.each(Object.entries(WORKING))("with %s can be cloned and synced", async (_, setUp) => {
    const given = await setUp(createRepo(FILES).origin);
    expect(await clone(given)).toMatchObject({ code: 0 });
    expect(await sync(given)).toMatchObject({ code: 0, stderr: "" });
  });

  test.each(Object.entries(REFUSED))("with %s is refused by name", async (_, setUp) => {
    const { gitClones = false, says, ...given } = await setUp(createRepo(FILES).origin);
    expect((await clone(given)).code === 0).toBe(gitClones);
    const { code, stderr } = await sync(given);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(says) });
    expect(stderr).not.toMatch(/Internal error|MARKER/);
  });

  test.each(["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"])("is trusted through %s", async (variable) => {
    const { url, chain } = await secure(createRepo(FILES).origin);
    const folder = scratch();
    copyFileSync(chain.root, join(folder, "company.crt"));
    const value = variable === "SSL_CERT_DIR" ? folder : chain.root;
    expect(await sync({ url, env: { NODE_OPTIONS: "", [variable]: value } })).toMatchObject({ code: 0 });
  });

  test("that fails for a moment is asked again", async () => {
    const statuses = [503, 429];
    const intercept = (_, response) => statuses.length > 0 && response.writeHead(statuses.pop()).end();
    expect(await sync(await startGitServer(createRepo(FILES).origin, { intercept }))).toMatchObject({ code: 0 });
  });

  test("whose hook refuses the status branch has its reason passed on", async () => {
    const { origin } = createRepo(FILES);
    script("pre-receive", "echo 'Commits must be signed.' >&2; exit 1", join(origin, "hooks"));
    expect((await sync({ url: origin })).stderr).toContain("hook declined. The server says: Commits must be signed.");
  });
});

describe.runIf(programs.openssl)("after a redirect", () => {
  const env = { FLEETWRIGHT_GIT_TOKEN: TOKEN, FLEETWRIGHT_GIT_USERNAME: "ops" };

  test("another host gets neither the token nor git's extra header, and the message says where it moved", async () => {
    const other = await startGitServer(createRepo(FILES).origin, { intercept: needsLogin });
    const settings = gitConfig("[http]\nextraHeader = Private-Token: MARKER-header\n");
    const { stderr } = await sync({ url: `${await redirectTo(other.root)}/fleet.git`, env: { ...env, ...settings } });
    expect(stderr).toContain(`it has moved to ${other.url}`);
    expect(other.requests.map(({ headers }) => headers.authorization ?? headers["private-token"])).toEqual([undefined]);
  });

  test("the same host gets the token over TLS", async () => {
    const chain = certificateChain();
    const { root } = await startGitServer(createRepo(FILES).origin, { tls: chain.server, intercept: needsLogin });
    const given = { url: `${await redirectTo(root)}/fleet.git`, env, flags: ["--git-ca-file", chain.root] };
    expect(await sync(given)).toMatchObject({ code: 0 });
  });
});

describe("a status commit", () => {
  const author = ["--status-author", "Fleet Bot <fleet@example.com>"];

  test.runIf(programs["ssh-keygen"])("has the given author, and an SSH signature that git accepts", async () => {
    const [{ origin }, key] = [createRepo(FILES), sshKey()];
    await sync({ url: origin, flags: [...author, "--status-signing-key", key.file] });
    const signers = join(writeFiles(scratch(), { signers: `fleet@example.com ${key.publicKey}` }), "signers");
    const shown = ["log", "-1", "--format=%G? %an <%ae> %ce", "fleet-status"];
    expect(git(origin, "-c", `gpg.ssh.allowedSignersFile=${signers}`, ...shown)).toBe(
      "G Fleet Bot <fleet@example.com> fleet@example.com",
    );
  });

  test.runIf(programs.gpg)("has a PGP signature that git accepts", async () => {
    const [{ origin }, GNUPGHOME] = [createRepo(FILES), scratch()];
    const env = { ...GIT_ENV, GNUPGHOME };
    await runProgram("gpg", ["--batch", "--passphrase", "", "--quick-gen-key", "fleet@example.com", "ed25519"], {
      env,
    });
    const { stdout } = await runProgram("gpg", ["--batch", "--armor", "--export-secret-keys"], { env });
    const keyFile = join(writeFiles(scratch(), { key: stdout }), "key");
    await sync({ url: origin, flags: [...author, "--status-signing-key", keyFile] });
    expect(await runProgram("git", ["-C", origin, "verify-commit", "fleet-status"], { env })).toMatchObject({
      code: 0,
    });
  });

  test.runIf(programs["ssh-keygen"])("is not pushed unsigned if the key cannot sign", async () => {
    const { origin } = createRepo(FILES);
    const { stderr } = await sync({
      url: origin,
      flags: ["--status-signing-key", join(writeFiles(scratch(), { key: "no key" }), "key")],
    });
    expect(stderr).toContain("must be a private SSH or PGP key");
    expect(readdirSync(join(origin, "refs", "heads"))).toEqual(["main"]);
  });
});
