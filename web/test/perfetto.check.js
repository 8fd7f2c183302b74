// Opens exports in Perfetto's own UI, and asks its SQL engine whether it took in every slice and flow, to the
// nanosecond. What to expect comes from the CSV exports and the JSON report. scripts/perfetto-check runs this.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";

import { launchChromium } from "./chromium.js";

const [product = "", ui = "", ...traces] = process.argv.slice(2);

// No server listens here: the browser's requests are answered from files, and all others are refused.
const origin = "http://localhost";

/** @param {string[]} words */
function dispatchprobe(...words) {
  return execFileSync(product, words, { encoding: "utf8", maxBuffer: 2 ** 30 });
}

/**
 * @param {string} trace
 * @param {string} rows
 * @returns {Record<string, string>[]}
 */
function csvExport(trace, rows) {
  const lines = dispatchprobe("export", trace, "--to", "csv", "--rows", rows).trimEnd().split("\n");
  const [header = [], ...body] = lines.map((line) =>
    [...`${line},`.matchAll(/(?:"((?:[^"]|"")*)"|([^,]*)),/g)].map(([, quoted, plain]) =>
      (quoted?.replaceAll('""', '"') ?? plain ?? "").replace(/^'(?= *[=+@-])/, ""),
    ),
  );
  return body.map((cells) => Object.fromEntries(header.map((column, at) => [column, cells[at] ?? ""])));
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} select A query with one column of text, named `line`.
 * @returns {Promise<string[]>}
 */
function query(page, select) {
  return page.evaluate(async (sql) => {
    const perfetto = Reflect.get(globalThis, "globals");
    const engine = perfetto.engines.get(perfetto.getCurrentEngine().id);
    const lines = [];
    for (const row = (await engine.query(sql)).iter({ line: "str" }); row.valid(); row.next()) lines.push(row.line);
    return lines;
  }, select);
}

/**
 * Perfetto gives each file a new engine.
 * @param {import("playwright-core").Page} page
 * @param {string} file
 */
async function openInPerfetto(page, file) {
  const last = await page.evaluate(() => Reflect.get(globalThis, "globals").getCurrentEngine()?.id);
  await page.setInputFiles("input.trace_file", file);
  await page.waitForFunction(
    (lastId) => {
      const engine = Reflect.get(globalThis, "globals").getCurrentEngine();
      return engine?.ready && engine.id !== lastId;
    },
    last,
    { polling: 100 },
  );
}

/**
 * Names the first few differences only, since there may be a hundred thousand.
 * @param {string} what
 * @param {string[]} shown
 * @param {string[]} expected
 */
function assertSame(what, shown, expected) {
  shown.sort();
  expected.sort();
  const first = expected.findIndex((line, at) => line !== shown[at]);
  if (first >= 0) assert.deepEqual(shown.slice(first, first + 3), expected.slice(first, first + 3), what);
  assert.equal(shown.length, expected.length, what);
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} trace
 * @param {string} file Its export.
 */
async function compare(page, trace, file) {
  const faults =
    "select name || ' ' || value as line from stats where value > 0 and (severity != 'info' or name like 'flow_%')";
  assert.deepEqual(await query(page, faults), [], "import errors");

  /** @type {{ph: string}[]} */
  const events = JSON.parse(readFileSync(file, "utf8")).traceEvents;
  const [slices, counters] = ["X", "C"].map((phase) => events.filter((event) => event.ph === phase).length);
  const counts = "select (select count(*) from slice) || ' ' || (select count(*) from counter) as line";
  assert.deepEqual(await query(page, counts), [`${slices} ${counters}`], "numbers of slices and readings");

  const operations = csvExport(trace, "operations");
  const report = JSON.parse(dispatchprobe("analyze", trace, "--format", "json"));
  const { kernels, copies, memsets } = report.totals;
  assert.equal(operations.filter((row) => row.kind !== "graph").length, kernels + copies + memsets, "operations");

  /** @type {Record<string, string>[]} */
  const calls = csvExport(trace, "calls").map((row) => ({ ...row, kind: "call" }));
  const records = [...operations, ...calls, ...csvExport(trace, "ranges")];
  assertSame(
    "slices",
    await query(
      page,
      `select category || ' ' || ts || ' ' || dur || ' ' || name as line from slice
       where category not in ('window', 'finding', 'evidence', 'overhead')`,
    ),
    records.map((row) => `${row.kind} ${row.start_ns} ${row.duration_ns} ${row.name || "[unnamed]"}`),
  );

  const launched = operations.filter((row) => row.call && Number(row.call_start_ns) < Number(row.start_ns));
  assertSame(
    "flows",
    await query(
      page,
      `select a.ts || ' ' || a.name || ' ' || b.ts || ' ' || b.name as line
       from flow join slice a on a.id = slice_out join slice b on b.id = slice_in`,
    ),
    launched.map((row) => `${row.call_start_ns} ${row.call} ${row.start_ns} ${row.name}`),
  );

  assertSame(
    "findings",
    await query(page, "select extract_arg(arg_set_id, 'args.code') as line from slice where category = 'finding'"),
    report.findings.map((/** @type {{code: string}} */ finding) => finding.code),
  );

  const nested = `select slice.name as line from slice join thread_track on thread_track.id = track_id
                  join thread using (utid) where thread.name like 'stream %' and depth > 0`;
  assertSame("GPU work drawn inside other work", await query(page, nested), []);
  return `${slices} slices, ${launched.length} flows, ${counters} readings, ${report.findings.length} findings`;
}

assert.ok(traces.length > 0, "Usage: perfetto.check.js DISPATCHPROBE PERFETTO_UI TRACE...");
const scratch = mkdtempSync(join(tmpdir(), "perfetto-check-"));
const chromium = await launchChromium();
try {
  const browser = await chromium.newContext({ serviceWorkers: "block", viewport: { width: 800, height: 600 } });
  await browser.route("**/*", (route) => {
    const url = new URL(route.request().url());
    const path = join(ui, url.pathname);
    return url.origin === origin && existsSync(path) ? route.fulfill({ path }) : route.abort();
  });
  const page = await browser.newPage();
  page.setDefaultTimeout(300_000);
  await page.goto(`${origin}/index.html?testing=1`);
  for (const [place, trace] of traces.entries()) {
    const file = join(scratch, `${place}.json`);
    dispatchprobe("export", trace, "--to", "perfetto", "-o", file);
    await openInPerfetto(page, file);
    process.stdout.write(`${basename(trace)}: `);
    console.log(await compare(page, trace, file));
    rmSync(file);
  }
} finally {
  await chromium.close();
  rmSync(scratch, { recursive: true });
}
