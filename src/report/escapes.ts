// Escapes text for use in XML and in the paths of URLs.

import { printable } from "./terminal.ts";

const REPLACEMENT_CHARACTER = "\ufffd";
/** XML cannot hold a lone surrogate, U+FFFE or U+FFFF, not even in escaped form. */
const INVALID_IN_XML = /[\p{Cs}\ufffe\uffff]/gu;
const SPECIAL_IN_XML = /[<>&"']/g;
/** encodeURIComponent throws on a lone surrogate. */
const LONE_SURROGATE = /\p{Cs}/gu;
/** encodeURIComponent leaves these characters alone, but they could end a link in Markdown or in HTML. */
const SPECIAL_IN_LINKS = /[()']/g;

/** The result is safe both as XML text and as the value of an attribute. */
export function escapeXml(text: string): string {
  return printable(text)
    .replace(INVALID_IN_XML, REPLACEMENT_CHARACTER)
    .replace(SPECIAL_IN_XML, (character) => `&#${character.charCodeAt(0)};`);
}

/** Percent-encodes each segment of a path, and keeps the slashes between them. */
export function encodePath(path: string): string {
  const segments = path.replace(LONE_SURROGATE, REPLACEMENT_CHARACTER).split("/");
  const encoded = segments.map(encodeURIComponent).join("/");
  return encoded.replace(SPECIAL_IN_LINKS, (character) => `%${character.charCodeAt(0).toString(16)}`);
}
