// Escapes text for use in XML, in the paths of URLs, and where a forge or a chat reads plain text.

import { printable, REPLACEMENT_CHARACTER } from "./terminal.ts";

/** XML cannot hold a lone surrogate, U+FFFE or U+FFFF, not even in escaped form. */
const INVALID_IN_XML = /[\p{Cs}\ufffe\uffff]/gu;
const SPECIAL_IN_XML = /[<>&"']/g;
/** encodeURIComponent throws on a lone surrogate. */
const LONE_SURROGATE = /\p{Cs}/gu;
/** encodeURIComponent leaves these characters alone, but they could end a link in Markdown or in HTML. */
const SPECIAL_IN_LINKS = /[()']/g;
const PLAIN_PATH = /^[\w./-]*$/;

/** Matches the start of a mention, and of a reference such as `#3`, `GH-3`, or GitLab's `!3`, `&3`, `%3` and `$3`. */
const REFERENCE_START = /@(?=[\p{L}\p{N}_])|[#!&%$](?=\d)|\bGH-(?=\d)/giu;
/** Matches the colon after a URL's scheme. A URL can stand for an issue as well as its number can. */
const END_OF_SCHEME = /:(?=\/\/)/g;
/** Matches the bracket that opens `[skip ci]` and its other spellings. */
const SKIP_CI_START = /\[(?=(?:skip|no)[ -](?:ci|actions)\]|(?:ci|actions)[ -]skip\])/gi;

/** For a chat or a commit message, where nothing can be quoted. A space keeps text from notifying or closing anything. */
export function withoutReferences(text: string): string {
  return printable(text).replace(REFERENCE_START, "$& ").replace(END_OF_SCHEME, "$& ").replace(SKIP_CI_START, "$& ");
}

/** The result is safe both as XML text and as the value of an attribute. */
export function escapeXml(text: string): string {
  return printable(text)
    .replace(INVALID_IN_XML, REPLACEMENT_CHARACTER)
    .replace(SPECIAL_IN_XML, (character) => `&#${character.charCodeAt(0)};`);
}

/** Percent-encodes each segment of a path, and keeps the slashes between them. */
export function encodePath(path: string): string {
  if (PLAIN_PATH.test(path)) return path;
  const segments = path.replace(LONE_SURROGATE, REPLACEMENT_CHARACTER).split("/");
  const encoded = segments.map(encodeURIComponent).join("/");
  return encoded.replace(SPECIAL_IN_LINKS, (character) => `%${character.charCodeAt(0).toString(16)}`);
}
