// Recognises a secret by the name that it is given: as a field, a variable, a flag, or a setting inside a text.

import { MASK } from "./json-pointer.ts";

/**
 * Matches the end of a name, in any spelling of its words. `secret` and `key` alone are left out: in manifests they
 * nearly always name another object or one of its keys.
 */
const SECRET_NAME =
  /(?:passw(?:or)?d(?:_?hash)?|passphrase|token|(?:client|shared|webhook|token)_?secret|(?:private|api|certificate|encryption|license|secret_?access)_?key|key_?data)$/i;
/** In the style of environment variables, these short endings do stand for the value itself. */
const SECRET_VARIABLE = /(?:^|_)(?:SECRET(?:_KEY)?|PASS|PSK)$/;
const WORD_SEPARATORS = /[.-]/g;

export function isSecretName(name: string): boolean {
  // This word of a sudo rule says that there is no password.
  if (name === "NOPASSWD") return false;
  const words = name.replace(WORD_SEPARATORS, "_");
  return SECRET_NAME.test(words) || SECRET_VARIABLE.test(words);
}

/** Matches what only says where the value comes from: `$NAME`, `${NAME}`, `$(command)` and `{{ template }}`. */
const PLACEHOLDER = /^["']?(?:\$[A-Z_]+|\$\{[^}]*\}|\$\(.*\)|\{\{.*\}\})["']?$/;
const SWITCH = /^["']?(?:true|false|)["']?$/i;

/** A switch, an empty text and a placeholder give nothing away, and a reviewer needs to see them. */
export function isHarmlessValue(value: string): boolean {
  return SWITCH.test(value) || PLACEHOLDER.test(value);
}

/** Captures the first line of a private key. The key ends with its last line, or with the text if that is missing. */
const PRIVATE_KEY = /(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----).*?(?:-----END [A-Z ]*-----|$)/gs;
/** Captures a URL up to the colon before its password. */
const URL_PASSWORD = /(:\/\/[^\s/:@]*:)[^\s/]+(?=@)/g;
/** Captures a header up to the login in it, which is only encoded. */
const BASIC_LOGIN = /(authorization["']?[ \t]*[:=][ \t]*["']?Basic )[A-Za-z0-9+/]+=*/gi;
/** Matches `name: `, `"name":`, `name=` and `--name `, and captures the name. */
const ASSIGNMENT = /(?<![\w.-])(?:([\w.-]+)["']?[ \t]*[:=][ \t]*|--([\w.-]+)[ \t]+(?!-))/g;
/** Matches the value in a command: a quoted text, a placeholder or one word. */
const ARGUMENT = /^(?:"(?:[^"\\]|\\.)*"|'[^']*'|\{\{.*?\}\}|\$\([^)]*\)|\S+)/;
/** These two capture what comes before a value, the name in that, and the value. */
const XML_ELEMENT = /(<([\w.:-]{1,80})(?: [^<>]{0,200})?>)([^<]+)(?=<\/)/g;
/** A line with a colon or a dash below a name is a map or a list, and so a reference or a schema. */
const VALUE_ON_NEXT_LINE = /^([ \t-]*([\w.-]+):[ \t]*\r?\n[ \t]+)([^\s:#-][^\r\n:]*)$/gm;
const ONLY_INDENTATION = /^[\s-]*$/;
const BLOCK_SCALAR_HEADER = /^[|>][\d+-]*$/;

/** Masks the secrets in a text that is itself a file or a command, such as cloud-init's or a ConfigMap's. */
export function maskSecretsInText(text: string): string {
  const withoutKeys = text
    .replace(PRIVATE_KEY, `$1${MASK}`)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(BASIC_LOGIN, `$1${MASK}`);
  const withoutPieces = withoutKeys.replace(XML_ELEMENT, maskIfSecret).replace(VALUE_ON_NEXT_LINE, maskIfSecret);
  const lines: string[] = [];
  // Set while the lines are the value of a secret setting above them.
  let blockIndentation: number | undefined;
  for (const line of withoutPieces.split("\n")) {
    const indentation = line.search(/\S/);
    if (blockIndentation !== undefined && (indentation < 0 || indentation > blockIndentation)) continue;
    const { masked, opensBlock } = maskLine(line);
    blockIndentation = opensBlock ? indentation : undefined;
    lines.push(masked);
  }
  return lines.join("\n");
}

function maskIfSecret(match: string, before: string, name: string, value: string): string {
  return isSecretName(name) && !isHarmlessValue(value.trim()) ? before + MASK : match;
}

function maskLine(line: string): { masked: string; opensBlock: boolean } {
  let masked = "";
  let copiedUpTo = 0;
  for (const { 0: assignment, 1: setting, 2: flag, index } of line.matchAll(ASSIGNMENT)) {
    if (index < copiedUpTo || !isSecretName(setting ?? flag ?? "")) continue;
    const valueStart = index + assignment.length;
    const rest = line.slice(valueStart).trimEnd();
    // In a file of settings, a value may have spaces and no quotes.
    const fillsLine = !assignment.startsWith("--") && ONLY_INDENTATION.test(line.slice(0, index));
    const value = fillsLine ? rest : (ARGUMENT.exec(rest)?.[0] ?? "");
    if (isHarmlessValue(value)) continue;
    masked += line.slice(copiedUpTo, valueStart) + MASK;
    copiedUpTo = valueStart + value.length;
    if (BLOCK_SCALAR_HEADER.test(value)) return { masked, opensBlock: true };
  }
  return { masked: masked + line.slice(copiedUpTo), opensBlock: false };
}
