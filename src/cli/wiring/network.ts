// Reads what the environment says about proxies and certificate authorities.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { rootCertificates } from "node:tls";
import { lazy } from "../../lib/collections.ts";
import { OperationalError } from "../../lib/errors.ts";
import { createConnections, type Network } from "../../lib/io/connections.ts";
import { createHttp, type Http } from "../../lib/io/http.ts";
import { proxyFor } from "../../lib/proxies.ts";
import { readSetting } from "./secrets.ts";

/** Where Debian and Alpine, Red Hat, SUSE and macOS keep the system's authorities. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const CERTIFICATE = /-----BEGIN (?:TRUSTED )?CERTIFICATE-----[^-]+-----END (?:TRUSTED )?CERTIFICATE-----/g;

/** Node 20 reads the system's authorities only with a flag at its start, so they are added to its own here. */
export function networkIn(env: NodeJS.ProcessEnv, moreAuthorities: readonly (string | undefined)[] = []): Network {
  function readAuthorities(): string[] {
    const bundle = env.SSL_CERT_FILE || SYSTEM_BUNDLES.find((file) => existsSync(file));
    const paths = [bundle, env.NODE_EXTRA_CA_CERTS, ...(env.SSL_CERT_DIR?.split(delimiter) ?? []), ...moreAuthorities];
    return [...rootCertificates, ...paths.flatMap((path) => (path ? certificatesAt(path) : []))];
  }
  return { systemAuthorities: lazy(readAuthorities), proxyFor: (url) => proxyFor(url, env) };
}

export function httpOn(network: Network): Http {
  return createHttp(createConnections(network));
}

/** Reads a file of authorities that the user has named. */
export function readCaFile(name: string, file: string | undefined): string | undefined {
  if (!file) return undefined;
  const text = readSetting(name, file);
  if (text.match(CERTIFICATE)) return text;
  throw new OperationalError(`${name} holds no certificate in PEM. For DER, run: openssl x509 -inform der -in FILE`);
}

/** As with OpenSSL, a file or folder that cannot be read adds nothing. */
function certificatesAt(path: string): string[] {
  try {
    if (statSync(path).isFile()) return readFileSync(path, "latin1").match(CERTIFICATE) ?? [];
    return readdirSync(path, { withFileTypes: true })
      .filter((entry) => !entry.isDirectory())
      .flatMap(({ name }) => certificatesAt(join(path, name)));
  } catch {
    return [];
  }
}
