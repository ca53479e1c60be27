// Builds the log: JSON lines on stderr, or readable lines on a terminal. Every line is redacted.

import { pino } from "pino";
import { prettyFactory } from "pino-pretty";
import { type Json, mapChildren } from "../../lib/json.ts";
import type { Log } from "../../lib/log.ts";
import { printableJson } from "../../report/printable-json.ts";
import type { Redactor } from "../../report/redact.ts";
import { redactJson } from "../../report/redact.ts";
import { printable } from "../../report/terminal.ts";

export function createLog(level: string, { redactor }: { redactor: Redactor }): Log {
  const { stderr } = process;
  const pretty = stderr.isTTY
    ? prettyFactory({ colorize: stderr.hasColors(), singleLine: true, translateTime: "SYS:HH:MM:ss" })
    : undefined;

  function write(line: string): void {
    const record = redactJson(JSON.parse(line), redactor);
    stderr.write(pretty ? pretty(withPrintableStrings(record)) : `${printableJson(record)}\n`);
  }

  return pino({ level, base: null }, { write });
}

function withPrintableStrings(value: Json): Json {
  return typeof value === "string" ? printable(value) : mapChildren(value, withPrintableStrings);
}
