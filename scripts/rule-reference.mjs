// Prints docs/rules.md.
import { importSource } from "./bundle.mjs";

const { allRules, groupBy } = await importSource("cli/wiring/rules.ts", "lib/collections.ts");

const cell = (text) => text.replace(/[|<]/g, "\\$&");
const REFUSED = { always: "no waiver", "unless-rendered": "no waiver unless rendered" };
const severity = (rule) =>
  [rule.severity, rule.mandatory && "always", (rule.edit || rule.change) && "on a change", REFUSED[rule.refused]]
    .filter(Boolean)
    .join(", ");

console.log(`# Rules

Made from the rules in the source by \`npm run docs\`. Change a severity under \`spec.rules\` in
[\`fleetwright.yaml\`](configuration.md), except where it says "always". A rule "on a change" needs a base revision.
"No waiver" marks a change that the system itself refuses or cannot carry out, so [none is offered](guards.md).`);
for (const [area, rules] of groupBy(allRules(), ({ id }) => id.split("/")[0])) {
  console.log(`\n## ${area}\n\n| Rule | Severity | Why | Fix |\n|---|---|---|---|`);
  for (const rule of rules)
    console.log(`| \`${rule.id}\` | ${severity(rule)} | ${cell(rule.reason)} | ${cell(rule.fix)} |`);
}
