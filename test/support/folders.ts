// Says which tests are quick, and in which order the folders run.

import { relative, sep } from "node:path";
import { BaseSequencer } from "vitest/node";

/** `npm run test:quick` leaves these out. They start the command or other programs many times, or read megabytes. */
export const SLOW_TESTS = [
  "test/e2e/**",
  "test/**/upstream/**",
  "test/campaign/**",
  "test/renderers/{flux-oracle,helm,kustomize-charts}.test.ts",
  "test/alerts.test.ts",
];

const SERVER_FOLDERS = [
  "test/e2e/installing",
  "test/e2e/cluster",
  "test/e2e/faults",
  "test/e2e/gitea",
  "test/e2e/page",
  "test/e2e/peers",
  "test/e2e/stand-ins",
];

/** Only `npm run test:controllers` runs this one. */
export const CONTROLLERS_FOLDER = "test/e2e/controllers";

const SLOWEST_FIRST = [...SERVER_FOLDERS, "test/e2e", "test"];

/**
 * Short files go last, so that the workers end together. Files that share an API server follow each other.
 * Within a folder the order is vitest's: by the last run's times, or else by size.
 */
export class SlowFoldersFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => {
      const path = relative(this.ctx.config.root, moduleId).replaceAll(sep, "/");
      return SLOWEST_FIRST.findIndex((folder) => path.startsWith(`${folder}/`));
    };
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}
