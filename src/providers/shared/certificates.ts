// Recognizes a certificate.

import { X509Certificate } from "node:crypto";

/** Takes one PEM block. */
export function isCertificate(pem: string): boolean {
  try {
    return new X509Certificate(pem).raw.length > 0;
  } catch {
    return false;
  }
}
