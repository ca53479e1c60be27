// `npm start`: shows the real daemon at work without a cluster, in the terminal or, with --ui, on its web page.

const [flag, ...rest] = process.argv.slice(2);

if (flag === undefined) {
  await import("./demo/tour.mjs");
} else if (flag === "--ui" && rest.length === 0) {
  await import("./demo/page.mjs");
} else {
  console.error("Usage: npm start, or npm start -- --ui");
  process.exitCode = 2;
}
