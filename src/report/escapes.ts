import { printable } from "./terminal.ts";

/** For XML text and attributes. Lone surrogates and the last two code points are not XML at all. */
export function xml(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"']/g, (special) => `&#${special.charCodeAt(0)};`);
}

export function encodePath(path: string): string {
  return path
    .replace(/\p{Cs}/gu, "\ufffd")
    .split("/")
    .map(encodeURIComponent)
    .join("/")
    .replace(/[()']/g, (special) => `%${special.charCodeAt(0).toString(16)}`);
}
