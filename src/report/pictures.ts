// Draws the SVG pictures of the status branch.
// Each picture has its own background, so it suits any theme. States differ in shape as well as in colour.

import { compareText, groupBy } from "../lib/collections.ts";
import { shorten } from "../lib/text.ts";
import type { Pool } from "../model/machines.ts";
import type { UnitStatus } from "../model/status.ts";
import { escapeXml } from "./escapes.ts";
import { byHealth, byTrouble, groupByRunningVersion, UNKNOWN_VERSION } from "./tally.ts";

// These sizes are in pixels.
const WIDTH = 760;
const MARGIN = 16;
const LABEL_WIDTH = 170;
const CELL_SIZE = 18;
const ROW_HEIGHT = 26;
const NAMED_ROW_HEIGHT = 22;
/** A generous average, as the font is the reader's. */
const CHARACTER_WIDTH = 8;
const TEXT_BASELINE = 12;
const CONTENT_TOP = MARGIN + ROW_HEIGHT + 4;
const LEGEND_GAP = 6;
const LEGEND_HEIGHT = 20;
const LEGEND_ITEM_WIDTH = 122;
const LEGEND_TEXT_INDENT = 20;
const POOL_COUNTS_LEFT = WIDTH - LABEL_WIDTH + 12;

const MOST_NAMES = 60;
const LONGEST_NAME = 32;
const MOST_MARKS = 3000;
const MOST_POOLS = 30;
const LONGEST_VERSION = 12;
const LONGEST_POOL_NAME = 20;

const STYLE = `text{font:13px system-ui,sans-serif;fill:var(--ink)}.title{font-weight:600;font-size:15px}
svg{--paper:#fff;--ink:#1f2328;--line:#6e7781;--good:#1a7f37;--busy:#0969da;--warn:#9a6700;--bad:#cf222e}
@media(prefers-color-scheme:dark){svg{--paper:#161b22;--ink:#e6edf3;--line:#8b949e;--good:#3fb950;--busy:#58a6ff;--warn:#d29922;--bad:#ff7b72}}`;

/** Each shape fits in a square of 14 pixels. */
const SHAPES = {
  failed: '<path d="M2 2l10 10m0-10L2 12" stroke="var(--bad)" stroke-width="3.5"/>',
  degraded: '<path d="M7 0l7 13H0z" fill="var(--warn)"/>',
  blocked: '<path d="M1 1h12v12H1z" fill="var(--warn)"/>',
  progressing: '<circle cx="7" cy="7" r="5" fill="none" stroke="var(--busy)" stroke-width="2.5"/>',
  other: '<path d="M1 5.5h12v3H1z" fill="var(--line)"/>',
  ready: '<circle cx="7" cy="7" r="6" fill="var(--good)"/>',
};

type Shape = keyof typeof SHAPES;
type PoolUsage = Omit<Pool, "claimable">;

/** Draws a mark for each cluster, grouped by the version that it runs. The shape of a mark shows its health. */
export function clusterMap<Cluster extends UnitStatus>(
  clusters: readonly Cluster[],
  nameOf: (cluster: Cluster) => string,
): string {
  const definitions = Object.entries(SHAPES).map(([name, shape]) => `<g id="${name}">${shape}</g>`);
  const parts = [`<defs>${definitions.join("")}</defs>`];
  // In a large fleet, the names go to the clusters in trouble.
  const fitsNames = clusters.length <= MOST_NAMES;
  const named = new Set(fitsNames ? clusters : byTrouble(clusters).filter(isNotable).slice(0, MOST_NAMES));
  let y = CONTENT_TOP;
  for (const { version, units } of groupByRunningVersion(clusters)) {
    const name = version === UNKNOWN_VERSION ? "version unknown" : shorten(version, LONGEST_VERSION);
    parts.push(label(MARGIN, y, `${name} (${units.length})`));
    // If there are too many clusters to draw them all, each version gets its share of the marks.
    const share = Math.ceil((units.length * MOST_MARKS) / clusters.length);
    const withNames = units.filter((unit) => named.has(unit)).map((unit) => ({ unit, name: nameOf(unit) }));
    const withoutNames = units.filter((unit) => !named.has(unit)).map((unit) => ({ unit, name: "" }));
    for (const marks of [withNames, withoutNames.slice(0, share)]) {
      const grid = markGrid(marks, y);
      parts.push(...grid.parts);
      y += grid.height;
    }
    y += ROW_HEIGHT - CELL_SIZE;
  }
  parts.push(...legend(clusters, y + LEGEND_GAP));
  return picture("Clusters by running version and health", y + LEGEND_HEIGHT + MARGIN, parts);
}

function isNotable({ health }: UnitStatus): boolean {
  return health !== "ready";
}

/** Lays marks out in columns that are wide enough for the longest name. */
function markGrid(marks: readonly { unit: UnitStatus; name: string }[], top: number) {
  const longestName = Math.max(0, ...marks.map(({ name }) => Math.min(name.length, LONGEST_NAME)));
  const columnWidth = longestName > 0 ? CELL_SIZE + (longestName + 1) * CHARACTER_WIDTH : CELL_SIZE;
  const rowHeight = longestName > 0 ? NAMED_ROW_HEIGHT : CELL_SIZE;
  const columns = Math.floor((WIDTH - LABEL_WIDTH - MARGIN) / columnWidth);
  const parts = marks.map(({ unit, name }, index) => {
    const x = LABEL_WIDTH + (index % columns) * columnWidth;
    const y = top + Math.floor(index / columns) * rowHeight;
    return mark(shapeOf(unit), x, y) + (name ? label(x + CELL_SIZE, y, shorten(name, LONGEST_NAME)) : "");
  });
  return { parts, height: Math.ceil(marks.length / columns) * rowHeight };
}

function legend(clusters: readonly UnitStatus[], y: number): string[] {
  const parts: string[] = [];
  let x = MARGIN;
  for (const [shape, units] of groupBy(byHealth(clusters), shapeOf)) {
    parts.push(mark(shape, x, y), label(x + LEGEND_TEXT_INDENT, y, `${units.length} ${shape}`));
    x += LEGEND_ITEM_WIDTH;
  }
  return parts;
}

function shapeOf({ health }: UnitStatus): Shape {
  return Object.hasOwn(SHAPES, health) ? (health as Shape) : "other";
}

function mark(shape: Shape, x: number, y: number): string {
  return `<use href="#${shape}" x="${x}" y="${y}"/>`;
}

/** Draws a bar for each pool, solid for used servers and outlined for spare ones. The fewest spares come first. */
export function poolBars(pools: readonly PoolUsage[]): string {
  const sorted = pools.toSorted((a, b) => spareServers(a) - spareServers(b) || compareText(a.name, b.name));
  const shown = sorted.slice(0, MOST_POOLS);
  const longestBar = Math.max(1, ...shown.map(({ servers, used }) => Math.max(servers, used)));
  const pixelsPerServer = (WIDTH - 2 * LABEL_WIDTH) / longestBar;

  function bar(firstServer: number, servers: number, y: number, fill: string): string {
    const x = (LABEL_WIDTH + firstServer * pixelsPerServer).toFixed(1);
    const width = (servers * pixelsPerServer).toFixed(1);
    return `<rect x="${x}" y="${y}" width="${width}" height="14" stroke="var(--busy)" fill="${fill}"/>`;
  }

  const parts = shown.flatMap((pool, index) => {
    const y = CONTENT_TOP + index * ROW_HEIGHT;
    const spare = spareServers(pool);
    return [
      label(MARGIN, y, shorten(pool.name, LONGEST_POOL_NAME)),
      bar(0, pool.used, y, "var(--busy)"),
      bar(pool.used, spare, y, "none"),
      label(POOL_COUNTS_LEFT, y, `${pool.used} used, ${spare || "no"} spare`),
    ];
  });
  const title =
    pools.length > shown.length
      ? `Used and spare servers, in the ${shown.length} tightest of ${pools.length} pools`
      : "Used and spare servers by pool";
  const height = MARGIN + ROW_HEIGHT + shown.length * ROW_HEIGHT + MARGIN;
  return picture(title, height, parts);
}

function spareServers({ servers, used }: PoolUsage): number {
  return Math.max(0, servers - used);
}

function label(x: number, top: number, text: string, attributes = ""): string {
  return `<text x="${x}" y="${top + TEXT_BASELINE}"${attributes}>${escapeXml(text)}</text>`;
}

function picture(title: string, height: number, parts: readonly string[]): string {
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    `<title>${escapeXml(title)}</title><style>${STYLE}</style>`,
    `<rect x=".5" y=".5" width="${WIDTH - 1}" height="${height - 1}" rx="6" fill="var(--paper)" stroke="var(--line)" stroke-opacity=".4"/>`,
    label(MARGIN, MARGIN, title, ' class="title"'),
    ...parts,
    "</svg>\n",
  ].join("\n");
}
