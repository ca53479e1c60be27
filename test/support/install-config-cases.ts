// Turns tables of edits to one install-config into tests of what each finding says.

import { expect, test } from "vitest";
import { findings } from "./check.ts";
import { edited } from "./editing.ts";

/**
 * Each case is [edits, expected]. An edit's key is a pointer into the install-config. `expected` is "" for no finding,
 * or else a part of the message of the only one, after "?" if that is a warning.
 */
export function installConfigCases(config, cases) {
  const title = ([edits, expected]) => expected || `accepts ${Object.keys(edits).join(", ") || "the fixture"}`;
  test.each(cases.map((each) => [title(each), ...each]))("%s", async (_, edits, expected) => {
    const inFile = Object.fromEntries(Object.entries(edits).map(([key, value]) => [`c/${key}`, value]));
    const all = await findings(edited({ "c.yaml": config }, inFile));
    const found = all.filter(({ rule }) => rule !== "openshift/not-applied");
    const severity = expected.startsWith("?") ? "warning" : "error";
    const message = expect.stringContaining(expected.replace(/^\?/, ""));
    expect(found).toMatchObject(expected ? [{ severity, message }] : []);
    expect(JSON.stringify(all)).not.toContain("marker");
  });
}
