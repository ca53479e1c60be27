// Reads a set's template once, and finds the places where each row fills something in.

import { posix } from "node:path";
import { BadExpression, type Expression, expressionAt } from "../../lib/envsubst.ts";
import type { Path } from "../../lib/json.ts";
import { didYouMean, quote } from "../../lib/text.ts";
import { mayBeEncrypted } from "../../manifest/encrypted.ts";
import { readText } from "../../manifest/files.ts";
import { readWithPlaceholders } from "../../manifest/placeholders.ts";
import type { Span } from "../../manifest/positions.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { normalPattern } from "../../manifest/selection.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import type { Document, FileContents } from "../../model/document.ts";
import { type Finding, finding, type Location } from "../../model/finding.ts";
import { foldersAbove, MISSING_FILE } from "../../model/snapshot.ts";
import { isKustomization, kustomizationIn } from "../kustomize/inputs.ts";
import { type Toolkit, wholeRepository } from "../kustomize/toolkit.ts";
import { SET } from "./rules.ts";

/** `$$`, an expression, or a `${` that starts none. */
export interface Placeholder extends Span {
  written: string;
  expression?: Expression;
  mistake?: string;
  /** It stands alone between square brackets, so its value may be several items. */
  fillsList: boolean;
}

/** A string or a key of the template. */
export interface Scalar {
  pieces: readonly (string | Placeholder)[];
  /** Without quotes, what is filled in may become a number or a list. */
  isUnquoted: boolean;
}

/** One file of the template, or what kustomize has built. */
export interface TemplatePart {
  documents: readonly YamlDocument[];
  scalarOf(text: string, document: YamlDocument, path: Path): Scalar;
  /** Finds the objects among its documents, once they are filled in. */
  interpret(filled: YamlDocument[]): FileContents;
}

export interface Template extends Omit<FileContents, "documents"> {
  parts: readonly TemplatePart[];
  inputs: readonly string[];
}

export interface TemplateRequest {
  /** As the set names it. */
  path: string;
  /** The files that it selects. */
  files: readonly string[];
  at(): Location;
}

const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;
/** clusterctl also takes spaces round a name, as old templates have them. */
const NAME_WITH_SPACES = /\$\{ *(\w+) *\}/y;

export async function readTemplate(
  request: TemplateRequest,
  toolkit: Toolkit,
  repository: RepositoryView,
): Promise<Template> {
  const { files, at } = request;
  const path = normalPattern(request.path);
  const folder = isKustomization(path) ? posix.dirname(path) : path;
  if (files.length === 0) {
    const message = `the template ${quote(request.path)} matches no file`;
    const known = new Set([...repository.paths, ...repository.paths.flatMap(foldersAbove)]);
    const fix = didYouMean(path, known) ?? "Name a file or a folder, from the repository's root.";
    return { parts: [], inputs: [], findings: [finding(SET.invalid, { at: at(), message, fix })] };
  }
  if (kustomizationIn(folder, repository.snapshot)) {
    const { documents, ...built } = await toolkit.build(
      { source: wholeRepository(repository), folder, at },
      repository,
    );
    return { ...built, parts: [builtPart(documents)] };
  }
  const inputs = files.filter((file) => file === path || MANIFEST_FILE.test(file));
  const read = await Promise.all(inputs.map((file) => readPart(file, repository)));
  return { inputs, parts: read.flatMap(({ part }) => part ?? []), findings: read.flatMap(({ findings }) => findings) };
}

async function readPart(
  path: string,
  { snapshot, interpret, decrypt }: RepositoryView,
): Promise<{ part?: TemplatePart; findings: Finding[] }> {
  const file = await readText(path, snapshot.get(path) ?? MISSING_FILE);
  if ("rule" in file) return { findings: [file] };
  const { documents, findings, piecesOf, isUnquoted } = readWithPlaceholders(file, placeholdersIn(file.text));
  const encrypted = mayBeEncrypted(file.text) ? { plaintexts: await decrypt?.(file) } : undefined;
  const part: TemplatePart = {
    documents,
    scalarOf(text) {
      const pieces = piecesOf(text);
      return { pieces, isUnquoted: pieces.some((piece) => typeof piece !== "string" && isUnquoted(piece)) };
    },
    interpret: (filled) => interpret({ documents: filled, findings: [] }, encrypted, { keepPlaceholders: true }),
  };
  return { part, findings };
}

/** kustomize drops quotes that a string does not need, so the file that people edit says whether it has any. */
function builtPart(documents: readonly Document[]): TemplatePart {
  return {
    documents,
    scalarOf(text, { encryption, sourceText }, path) {
      if (!text.includes("$") || encryption?.values.includes(text)) return { pieces: [text], isUnquoted: false };
      const pieces: (string | Placeholder)[] = [];
      let position = 0;
      for (const placeholder of placeholdersIn(text)) {
        pieces.push(text.slice(position, placeholder.start), { ...placeholder, fillsList: false });
        position = placeholder.end;
      }
      // What a generator has made has no source text, and is always a string.
      const isUnquoted = !text.includes("\n") && /^[^"']/.test(sourceText?.(path) ?? "");
      return { pieces: [...pieces, text.slice(position)].filter((piece) => piece !== ""), isUnquoted };
    },
    interpret: (filled) => ({ documents: filled as Document[], findings: [] }),
  };
}

function placeholdersIn(text: string): Placeholder[] {
  const placeholders: Placeholder[] = [];
  const opening = /\$[${]/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const start = match.index;
    const parsed = match[0] === "$$" ? { written: "$$" } : parseAt(text, start);
    const end = start + parsed.written.length;
    const fillsList = /\[ *$/.test(text.slice(Math.max(0, start - 4), start)) && /^ *\]/.test(text.slice(end, end + 4));
    placeholders.push({ ...parsed, start, end, fillsList });
    opening.lastIndex = end;
  }
  return placeholders;
}

/** A mistake is reported only if it is in a value. In a comment it does no harm. */
function parseAt(text: string, start: number): Pick<Placeholder, "written" | "expression" | "mistake"> {
  NAME_WITH_SPACES.lastIndex = start;
  const [written, name] = NAME_WITH_SPACES.exec(text) ?? [];
  if (written && name) return { written, expression: { written, name, operator: "", parameters: [] } };
  try {
    const expression = expressionAt(text, start);
    return { written: expression.written, expression };
  } catch (error) {
    if (!(error instanceof BadExpression)) throw error;
    return { written: "${", mistake: error.message };
  }
}
