// Holds the direction of imports between the folders of src/. docs/architecture.md gives the reasons.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix, sep } from "node:path";

const CORE = ["model", "source", "manifest", "validate", "plan", "report"];

/** What each part may import beside itself. `cli` wires the parts, and may import any. */
const ALLOWED = {
  model: [],
  source: ["model"],
  manifest: ["model"],
  validate: ["model"],
  plan: ["model"],
  report: ["model"],
  targets: ["model"],
  providers: ["model", "validate", "providers/cluster-api", "providers/kubernetes"],
  reconcile: CORE,
  server: [...CORE, "reconcile"],
};

function partOf(file) {
  const [top, second] = file.split("/");
  return ["providers", "targets"].includes(top) ? `${top}/${second}` : top;
}

function violationsIn(file, text) {
  const part = partOf(file);
  if (part === "cli") return [];
  const allowed = [part, ...(ALLOWED[file.split("/")[0]] ?? [])];
  const isListed = (other) => file === "providers/index.ts" && other.startsWith("providers/");
  const ownSchema = part.startsWith("providers/") && `../schemas/${part.split("/")[1]}.json`;
  const imported = [...text.matchAll(/(?:from |import ?\(?)"(\.[^"]+)"/g)]
    .map(([, path]) => posix.join(posix.dirname(file), path))
    .filter((path) => path !== ownSchema)
    .map(partOf);
  return [
    ...imported
      .filter((other) => !allowed.includes(other) && !isListed(other))
      .map((other) => `${part} may not import ${other}`),
    ...(/\bprocess\.(?:env|argv)\b/.test(text) ? ["only cli may read the environment or the arguments"] : []),
  ].map((message) => `${file}: ${message}`);
}

const source = process.argv[2] ?? join(import.meta.dirname, "..", "src");
const files = readdirSync(source, { recursive: true }).filter((file) => file.endsWith(".ts"));
const violations = files.flatMap((file) =>
  violationsIn(file.replaceAll(sep, "/"), readFileSync(join(source, file), "utf8")),
);
console.log(violations.join("\n") || `The imports of ${files.length} files point the right way.`);
process.exitCode = violations.length > 0 ? 1 : 0;
