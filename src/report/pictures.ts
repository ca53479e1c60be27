// SVG for the status branch. Each picture has its own background, and tells states apart by shape as well as colour.

import { compareText, groupBy } from "../lib/collections.ts";
import { shorten } from "../lib/text.ts";
import type { Pool } from "../model/machines.ts";
import type { UnitStatus } from "../model/status.ts";
import { xml } from "./escapes.ts";
import { byHealth } from "./tally.ts";

const WIDTH = 760;
const MARGIN = 16;
const LABEL_WIDTH = 170;
const CELL = 18;
const ROW = 26;
const MOST_POOLS = 30;
const MOST_MARKS = 3000;

const STYLE = `text{font:13px system-ui,sans-serif;fill:var(--ink)}.title{font-weight:600;font-size:15px}
svg{--paper:#fff;--ink:#1f2328;--line:#6e7781;--good:#1a7f37;--busy:#0969da;--warn:#9a6700;--bad:#cf222e}
@media(prefers-color-scheme:dark){svg{--paper:#161b22;--ink:#e6edf3;--line:#8b949e;--good:#3fb950;--busy:#58a6ff;--warn:#d29922;--bad:#ff7b72}}`;

/** Each within 14 by 14. */
const SHAPES = {
  failed: '<path d="M2 2l10 10m0-10L2 12" stroke="var(--bad)" stroke-width="3.5"/>',
  degraded: '<path d="M7 0l7 13H0z" fill="var(--warn)"/>',
  blocked: '<path d="M1 1h12v12H1z" fill="var(--warn)"/>',
  progressing: '<circle cx="7" cy="7" r="5" fill="none" stroke="var(--busy)" stroke-width="2.5"/>',
  other: '<path d="M1 5.5h12v3H1z" fill="var(--line)"/>',
  ready: '<circle cx="7" cy="7" r="6" fill="var(--good)"/>',
};
type Shape = keyof typeof SHAPES;

function shapeOf({ health }: UnitStatus): Shape {
  return health in SHAPES ? (health as Shape) : "other";
}

function label(x: number, y: number, text: string, attributes = ""): string {
  return `<text x="${x}" y="${y + 12}"${attributes}>${xml(text)}</text>`;
}

function picture(title: string, height: number, parts: readonly string[]): string {
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    `<title>${xml(title)}</title><style>${STYLE}</style>`,
    `<rect x=".5" y=".5" width="${WIDTH - 1}" height="${height - 1}" rx="6" fill="var(--paper)" stroke="var(--line)" stroke-opacity=".4"/>`,
    label(MARGIN, MARGIN, title, ' class="title"'),
    ...parts,
    "</svg>\n",
  ].join("\n");
}

export function minorOf({ details }: UnitStatus): string {
  return /\d+\.\d+/.exec(details?.version ?? "")?.[0] ?? "unknown";
}

/** Newest first. */
export function byVersion(clusters: readonly UnitStatus[]): [string, UnitStatus[]][] {
  const groups = [...groupBy(byHealth(clusters), minorOf)];
  return groups.sort(
    ([a], [b]) => Number(a === "unknown") - Number(b === "unknown") || b.localeCompare(a, "en", { numeric: true }),
  );
}

/** One mark for each cluster, in a row for each version. */
export function clusterMap(clusters: readonly UnitStatus[]): string {
  const perRow = Math.floor((WIDTH - LABEL_WIDTH - MARGIN) / CELL);
  const mark = (shape: Shape, x: number, y: number) => `<use href="#${shape}" x="${x}" y="${y}"/>`;
  const parts = [
    `<defs>${Object.entries(SHAPES)
      .map(([name, shape]) => `<g id="${name}">${shape}</g>`)
      .join("")}</defs>`,
  ];
  let y = MARGIN + ROW + 4;
  for (const [version, all] of byVersion(clusters)) {
    const own = all.slice(0, Math.ceil((all.length * MOST_MARKS) / clusters.length));
    parts.push(label(MARGIN, y, `${version === "unknown" ? "version unknown" : shorten(version, 12)} (${all.length})`));
    parts.push(
      own
        .map((unit, index) =>
          mark(shapeOf(unit), LABEL_WIDTH + (index % perRow) * CELL, y + Math.floor(index / perRow) * CELL),
        )
        .join(""),
    );
    y += (Math.ceil(own.length / perRow) - 1) * CELL + ROW;
  }
  const legend = [...groupBy(byHealth(clusters), shapeOf)].flatMap(([shape, own], index) => {
    const x = MARGIN + index * 122;
    return [mark(shape, x, y + 6), label(x + 20, y + 6, `${own.length} ${shape}`)];
  });
  return picture("Clusters by version and health", y + 20 + MARGIN, [...parts, ...legend]);
}

/** A bar for each pool, the tightest first: solid for used servers, outlined for spare ones. */
export function poolBars(pools: readonly Omit<Pool, "claimable">[]): string {
  const spare = ({ servers, used }: (typeof pools)[number]) => Math.max(0, servers - used);
  const shown = pools.toSorted((a, b) => spare(a) - spare(b) || compareText(a.name, b.name)).slice(0, MOST_POOLS);
  const scale = (WIDTH - 2 * LABEL_WIDTH) / Math.max(1, ...shown.map(({ servers, used }) => Math.max(servers, used)));
  const bar = (from: number, length: number, y: number, paint: string) =>
    `<rect x="${(LABEL_WIDTH + from * scale).toFixed(1)}" y="${y}" width="${(length * scale).toFixed(1)}" height="14" stroke="var(--busy)" fill="${paint}"/>`;
  const parts = shown.flatMap((pool, index) => {
    const y = MARGIN + ROW + 4 + index * ROW;
    return [
      label(MARGIN, y, shorten(pool.name, 20)),
      bar(0, pool.used, y, "var(--busy)"),
      bar(pool.used, spare(pool), y, "none"),
      label(WIDTH - LABEL_WIDTH + 12, y, `${pool.used} used, ${spare(pool) || "no"} spare`),
    ];
  });
  const scope = pools.length > shown.length ? `, in the ${shown.length} tightest of ${pools.length} pools` : " by pool";
  return picture(`Used and spare servers${scope}`, MARGIN + ROW + shown.length * ROW + MARGIN, parts);
}
