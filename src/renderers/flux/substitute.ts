// Substitutes a Kustomization's variables in one object, and notes which fields have become secret or stay unknown.

import { BadExpression, envsubst } from "../../lib/envsubst.ts";
import { isObject, type Json, mapChildren, type Path, valueAt } from "../../lib/json.ts";
import { toPointer } from "../../lib/json-pointer.ts";
import { censorFor } from "../../manifest/censor.ts";
import type { Document } from "../../model/document.ts";
import { type Finding, finding } from "../../model/finding.ts";
import { VARIABLES } from "./rules.ts";
import { throughYaml } from "./scalar-text.ts";
import { mentioned, type Variables } from "./variables.ts";

export interface Substitution {
  /** Undefined if nothing is substituted. */
  variables: Variables | undefined;
  /** Its patches may bring in what is unknown in its own document. */
  entry: Document;
  /** An unset variable is empty, and does not keep the object from being applied. */
  allowsUnset: boolean;
}

/** What has happened to the fields of one object. */
interface Notes {
  findings: Finding[];
  unknown: Set<string>;
  secrets: Json[];
  /** By JSON Pointer. */
  marks: Map<string, "secret" | "unknown">;
}

const SWITCH = "kustomize.toolkit.fluxcd.io/substitute";

/** If nothing changes, the result has the very same document. */
export function substituted(
  document: Document,
  substitution: Substitution,
): { document: Document; findings: Finding[] } {
  const isExempt = ["labels", "annotations"].some(
    (map) => valueAt(document.value, "metadata", map, SWITCH) === "disabled",
  );
  const own = isExempt ? { ...substitution, variables: undefined } : substitution;
  const { entry, variables } = own;
  if (!variables && !entry.unknownVariables) return { document, findings: [] };
  const notes: Notes = { findings: [], unknown: new Set(), secrets: [], marks: new Map() };

  function walk(value: Json, path: Path): Json {
    if (typeof value === "string") return substituteString(value, path, { document, notes, ...own });
    const mapped = mapChildren(value, (child, key) => walk(child, [...path, key]));
    if (!isObject(mapped) || !Object.keys(mapped).some((key) => key.includes("$"))) return mapped;
    return Object.fromEntries(Object.entries(mapped).map(([key, child]) => [String(walk(key, [...path, key])), child]));
  }

  const value = walk(document.value, []) as Document["value"];
  const isUntouched = value === document.value && notes.marks.size === 0;
  return { document: isUntouched ? document : withNotes(document, value, notes), findings: notes.findings };
}

function substituteString(
  text: string,
  path: Path,
  context: Substitution & { document: Document; notes: Notes },
): Json {
  const { document, notes, entry, variables } = context;
  const unknown = new Set(mentioned(entry.unknownVariables ?? [], text));
  const secrets: Json[] = [];
  let usesSecret = false;

  function lookup(name: string, hasDefault: boolean): string | undefined {
    const variable = unknown.has(name) ? "unknown" : variables?.byName.get(name);
    if (typeof variable === "object") {
      usesSecret ||= variable.isSecret;
      return variable.text;
    }
    const isUnset = variable === undefined && !variables?.hasUnreadSource;
    if (isUnset && !hasDefault && variables?.areAllInGit) {
      notes.findings.push(
        finding(VARIABLES.unset, { at: document.locate(path), message: `the variable ${name} is not set` }),
      );
    }
    if (isUnset && (hasDefault || context.allowsUnset)) return "";
    unknown.add(name);
    return undefined;
  }

  function noteSecret(part: string): void {
    if (usesSecret) secrets.push(part);
  }

  let result: Json = text;
  try {
    if (variables && text.includes("$")) result = throughYaml(text, (written) => envsubst(written, lookup, noteSecret));
  } catch (error) {
    if (!(error instanceof BadExpression)) throw error;
    const message = `variables cannot be substituted here: ${error.message}`;
    notes.findings.push(finding(VARIABLES.bad, { at: document.locate(path), message }));
    notes.marks.set(toPointer(path), "unknown");
  }
  for (const name of unknown) notes.unknown.add(name);
  if (secrets.length > 0) notes.secrets.push(...secrets.filter((secret) => secret !== ""), ...scalarsIn(result));
  if (unknown.size > 0 || secrets.length > 0) notes.marks.set(toPointer(path), unknown.size > 0 ? "unknown" : "secret");
  return result;
}

function scalarsIn(value: Json): Json[] {
  if (value === null) return [];
  return typeof value === "object" ? Object.values(value).flatMap(scalarsIn) : [value];
}

/** A value from a Secret is treated as one that is encrypted in git, which no report shows. */
function withNotes(document: Document, value: Document["value"], { unknown, secrets, marks }: Notes): Document {
  const { isDecrypted = true, failure, values = [] } = document.encryption ?? {};
  return {
    ...document,
    value,
    ...(unknown.size > 0 && { unknownVariables: [...unknown] }),
    ...(secrets.length > 0 && {
      sensitive: true,
      encryption: { isDecrypted, failure, values: [...values, ...secrets] },
    }),
    locate(path, part) {
      const at = { ...document.locate(path, part), ...censorFor(value, path) };
      const pointer = toPointer(path);
      const [, mark] = [...marks].find(([marked]) => pointer === marked || pointer.startsWith(`${marked}/`)) ?? [];
      // A misspelt key is a mistake whatever its value is.
      const isJudged = part === "key" && !String(path.at(-1)).includes("${");
      if (mark === "unknown" && !isJudged) return { ...at, isUnknown: true };
      return mark === "secret" ? { ...at, encrypted: "plaintext" } : at;
    },
    sourceText(path) {
      const isSame = valueAt(value, ...path) === valueAt(document.value, ...path);
      return isSame ? (document.sourceText?.(path) ?? "") : "";
    },
  };
}
