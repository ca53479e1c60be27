// Edits fixtures by path, and turns tables of edits into tests.

import { expect, test } from "vitest";
import { valueAt } from "../../src/lib/json.ts";
import { parsePointer, withField } from "../../src/lib/json-pointer.ts";
import { findings } from "./check.ts";

/**
 * A copy of a fixture with some fields set. Keys are `file/pointer`, without the file's `.yaml`, and within `spec`
 * if there is one and they start with no other top-level field. Undefined removes a field, and a bare `file` sets the whole file.
 */
export function edited(files, edits) {
  const result = { ...files };
  for (const [key, value] of Object.entries(edits)) {
    const [name, ...steps] = parsePointer(`/${key}`);
    const file = name.includes(".") ? name : `${name}.yaml`;
    const inner = steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step));
    const path =
      inner.length === 0 || !result[file]?.spec || ["apiVersion", "metadata", "status"].includes(inner[0])
        ? inner
        : ["spec", ...inner];
    const list = valueAt(result[file], ...path.slice(0, -1));
    const appends = Array.isArray(list) && path.at(-1) === list.length;
    result[file] = appends
      ? withField(result[file], path.slice(0, -1), [...list, value])
      : withField(result[file], path, value);
    if (result[file] === undefined) delete result[file];
  }
  return result;
}

/**
 * One test for each case: [edits, what is then found, base]. Findings are written as rule names with "?" for a warning.
 * With `base`, true or edits of its own, the rules on a change run too. Returns the names of the rules that came up.
 */
export function testCases(provider, fixture, cases) {
  const title = (edits) => JSON.stringify(edits, (_, value) => value ?? null).slice(0, 150);
  test.each(cases.map(([edits, ...rest]) => [title(edits), edits, rest]))("%s", async (_, edits, [expected, base]) => {
    const before = base && edited(fixture, base === true ? {} : base);
    const found = await findings(edited(before || fixture, edits), before);
    const names = found
      .filter(({ rule }) => rule !== "schema/no-schema")
      .map(({ rule, severity }) => rule.replace(`${provider}/`, "") + (severity === "warning" ? "?" : ""));
    expect([...new Set(names)].sort().join(" "), found.map(({ message }) => message).join("\n")).toBe(expected);
  });
  return cases.flatMap(([, expected]) => expected.replaceAll("?", "").split(" "));
}
