// Installs the packages if they are missing or old, so that a fresh clone and an install from a git URL can be built.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  // During `npm install --global`, npm hands that flag down to the commands that it starts.
  execSync("npm ci --global=false --prefix=. --include=dev --ignore-scripts --no-audit --no-fund", {
    stdio: "inherit",
  });
}
