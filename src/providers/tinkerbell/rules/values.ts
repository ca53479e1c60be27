// Recognises the host names and certificates that several of a cluster's settings hold.

import { isAddress } from "../../../lib/ip.ts";
import { isCertificate } from "../../shared/certificates.ts";

const HOST_NAME = /^[\w-]+(?:\.[\w-]+)*\.?$/;
const PEM_BLOCK = /-----BEGIN [A-Z\d ]+-----[^-]*-----END [A-Z\d ]+-----/g;

/** A name of digits and dots is a mistyped address, which no resolver knows. */
export function isHost(text: string): boolean {
  return isAddress(text) || (HOST_NAME.test(text) && !/^[\d.]+$/.test(text));
}

/** Text between the certificates is allowed, as in the bundles of most systems. */
export function holdsCertificates(text: string): boolean {
  const blocks = text.match(PEM_BLOCK) ?? [];
  return blocks.length > 0 && blocks.every(isCertificate);
}
