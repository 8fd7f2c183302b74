// Makes pages with the built executable. Where a command needs a GPU, it gets the stand-ins of tests/.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const build = process.env.DISPATCHPROBE_BUILD ?? join(root, "build");
export const scratch = mkdtempSync(join(tmpdir(), "dispatchprobe-pages-"));
export const hostileName = `</script><!--<script>window.broken=1</script><img src="//example.invalid/a" onerror="broken=1">&lt;`;

const driver = { LD_LIBRARY_PATH: join(build, "stand-in-driver"), DISPATCHPROBE_CUPTI: "/nonexistent" };
const tracer = {
  LD_LIBRARY_PATH: join(build, "tracing-stand-ins/driver"),
  DISPATCHPROBE_CUPTI: join(build, "tracing-stand-ins/toolkit/lib/libcupti.so.13"),
};

/** @param {string} name */
export const recording = (name) => join(root, "tests/fixtures/runs", `${name}.dprobe`);

let pages = 0;

/**
 * Returns the page's path.
 * @param {string[]} words
 * @param {Record<string, string>} environment
 */
export function pageOf([command, ...words], environment = {}) {
  const page = join(scratch, `${++pages}.html`);
  const { stderr } = spawnSync(join(build, "dispatchprobe"), [command, "--html", page, ...words], {
    cwd: scratch,
    env: { ...process.env, ...environment },
    encoding: "utf8",
  });
  assert.ok(existsSync(page), `${command} wrote no page: ${stderr}`);
  return page;
}

/**
 * A PyTorch trace of a launch-bound loop.
 * @param {string} file
 * @param {string} name of its kernels and ranges
 * @param {number} steps of 20 launches
 */
export function writeLoop(file, name, steps) {
  const events = [];
  const common = { ph: "X", pid: 1, tid: 1 };
  for (let launch = 0; launch < 20 * steps; ++launch) {
    const [ts, args] = [1000 + 12 * launch, { correlation: launch + 1, device: 0, stream: 7 }];
    if (launch % 20 === 0) events.push({ ...common, cat: "user_annotation", name, ts, dur: 239 });
    events.push({ ...common, cat: "cuda_runtime", name: "cudaLaunchKernel", ts: ts + 1, dur: 6, args });
    events.push({ ...common, cat: "kernel", name, ts: ts + 8, dur: 2, args });
  }
  writeFileSync(join(scratch, file), JSON.stringify({ schemaVersion: 1, traceEvents: events }));
  return file;
}

/** @param {string} name */
const checked = (name) => join(root, "tests/fixtures/checks", `${name}.json`);

/**
 * A healthy node's result, with another launch cost.
 * @param {string} file
 * @param {string} node
 * @param {number} slowness
 */
function writeResult(file, node, slowness) {
  const result = { ...JSON.parse(readFileSync(checked("healthy"), "utf8")), node };
  for (const probe of result.probes) if (probe.name === "launch-cost") probe.value *= slowness;
  writeFileSync(join(scratch, file), JSON.stringify(result));
  return file;
}

function writeFleet() {
  mkdirSync(join(scratch, "fleet"), { recursive: true });
  for (let node = 0; node < 12; ++node) writeResult(`fleet/${node}.json`, `node${node}`, 1 + node / 500);
  writeResult("fleet/slow.json", hostileName, 3);
  writeFileSync(join(scratch, "fleet/cut.json"), "{");
  return "fleet";
}

const chain = ["run", "--pattern", "kernel-chain", "--count", "20", "--strategy", "graph,fuse"];
const traced = ["trace", "--calibration", "none", "--stacks", "--", join(build, "tracing_program")];

/**
 * Each kind of page, with the verdict and the sections that it must have.
 * @type {Record<string, [make: () => string, verdict: RegExp, ...sections: string[]]>}
 */
export const kinds = {
  demo: [
    () => pageOf(["demo", "blocked-queue"]),
    /take turns/,
    "Findings",
    "Where the time goes",
    "Trials",
    "Timeline",
  ],
  analyze: [() => pageOf(["analyze", recording("occupancy")]), /a pass/, "Occupancy by block size"],
  ranks: [() => pageOf(["analyze", recording("overlap"), recording("readback")]), /a pass/, "Ranks", "Timeline"],
  run: [() => pageOf(chain, driver), /a pass/, "Trials"],
  sweep: [
    () => pageOf([...chain, "--kernel-time", "1us,5us,20us"], driver),
    /win|faster/,
    "Plots",
    "Every combination",
  ],
  trace: [() => pageOf([...traced, "init", "stalls=40"], tracer), /nothing to do/, "Timeline", "Flame graph", "System"],
  memory: [() => pageOf([...traced, "init", "leak=30"], tracer), /nothing to do/, "Memory"],
  "trace-of-nothing": [() => pageOf(traced, tracer), /no GPU work/],
  diff: [() => pageOf(["diff", recording("blocked-queue"), recording("rotated")]), /as fast/, "Findings", "Timeline"],
  check: [() => pageOf(["check", "--baseline", checked("healthy")], driver), /^FAIL/, "Probes", "Against the baseline"],
  "check-diff": [() => pageOf(["diff", checked("healthy"), checked("blocking")]), /[1-9]\d* got worse/, "Probes"],
  fleet: [() => pageOf(["fleet", writeFleet()]), /1 outlier .* 1 unreadable/, "Outliers", "Other troubles"],
};
