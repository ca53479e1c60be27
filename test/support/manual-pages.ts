// Reads the steps out of a page of the manual, and compares the output that it shows with what was printed.
//
// | In the page                | Meaning                                                                          |
// | a block `sh`               | Commands. Each must succeed                                                      |
// | <!-- exit 1 --> before it  | Its last command must end with this code                                         |
// | a block `text` after it    | All that it prints. `...` stands for any lines, or for the rest of a line        |
// | a block `diff`             | An edit. The first line is `# file`, and `...` stands for the rest of a line     |
// | a block `yaml`             | An illustration, which is not run                                                |
// | <!-- test: what happens --> | The test plays a controller or a person here                                    |

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./programs.ts";

const BLOCK_OR_COMMENT = /^```(?<language>\w*)\n(?<body>[\s\S]*?)^```$|^<!-- (?<comment>.*) -->$/gm;
const ELLIPSIS = "...";

/** Throws on anything that it does not understand, so that no command can escape the test. */
export function stepsOf(page, markdown = readFileSync(join(ROOT, "docs", page), "utf8")) {
  const steps = [];
  let exitCode = 0;
  for (const match of markdown.matchAll(BLOCK_OR_COMMENT)) {
    const { language, body, comment = "" } = match.groups;
    const where = `docs/${page}:${markdown.slice(0, match.index).split("\n").length}`;
    const previous = steps.at(-1);
    if (language === "sh") {
      steps.push({ type: "commands", where, script: body, exitCode });
      exitCode = 0;
    } else if (language === "text" && previous?.type === "commands" && previous.shown === undefined) {
      previous.shown = body;
    } else if (language === "diff") {
      const [heading, ...lines] = body.trimEnd().split("\n");
      steps.push({ type: "edit", where, file: heading.replace("# ", ""), lines });
    } else if (/^exit \d$/.test(comment)) {
      exitCode = Number(comment.at(-1));
    } else if (comment.startsWith("test: ")) {
      steps.push({ type: "event", where, name: comment.replace("test: ", "") });
    } else if (language !== "yaml") {
      throw new Error(`${where}: the test does not know what to do with this block or comment`);
    }
  }
  const untested = /^ +```|`fleetwright \w.*|^ {4,}fleetwright \w.*/m.exec(markdown.replace(BLOCK_OR_COMMENT, ""));
  if (untested) throw new Error(`docs/${page}: this would not be run, so move it to a block: ${untested[0]}`);
  return steps;
}

/** Applies the lines of a `diff` block, which must fit exactly one place in the text. */
export function withEdit(text, lines) {
  const side = (sign) => lines.filter((line) => [" ", sign].includes(line[0])).map((line) => line.slice(1));
  const asText = (part) => part.map((line) => (line.endsWith(ELLIPSIS) ? line.slice(0, -3) : `${line}\n`)).join("");
  const pieces = `\n${text}`.split(`\n${asText(side("-"))}`);
  if (pieces.length !== 2) throw new Error(`the edit fits ${pieces.length - 1} places in:\n${text}`);
  return pieces.join(`\n${asText(side("+"))}`).slice(1);
}

/** Masks what differs from run to run. Tables are padded to their widest cell, so the amount of space is masked too. */
function normalize(text) {
  const masked = text
    .replace(/\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, "<uid>")
    .replace(/\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?Z| UTC)/g, "<time>")
    .replace(/\b[0-9a-f]{7}\b/g, "<commit>")
    .replace(/\b\d+[sm]\b/g, "<age>");
  return masked
    .split("\n")
    .map((line) => line.trim().replace(/ +/g, " "))
    .filter(Boolean);
}

export function isPrinted(shown, printed) {
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const patterns = normalize(shown).map((line) => {
    if (line === ELLIPSIS) return "(?:.*\\n)*?";
    return line.endsWith(ELLIPSIS) ? `${literal(line.slice(0, -3).trimEnd())}.*\\n` : `${literal(line)}\\n`;
  });
  return new RegExp(`^${patterns.join("")}$`).test(`${normalize(printed).join("\n")}\n`);
}
