// Usage: node large_page.js SMALL.html LARGE.html...
// Times how long each page takes to open and to pan, and fails if a large one misses a target.
import { statSync } from "node:fs";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../test/chromium.js";

const rounds = 3;
const frames = 60;
const targets = { mebibytes: 10, openMs: 2000, frameMs: 34 }; // a frame may take two of a 60 Hz display's

/**
 * @param {number[]} values
 * @param {number} fraction
 */
const quantile = (values, fraction) => values.toSorted((a, b) => a - b)[Math.floor(fraction * (values.length - 1))];

/**
 * Runs in the page. Pans a little in each frame, and returns the frames' lengths.
 * @param {number} count
 */
async function panAndTime(count) {
  const lanes = document.querySelector(".lanes");
  /** @type {number[]} */
  const times = [];
  for (let frame = 0; frame <= count; ++frame) {
    lanes?.dispatchEvent(new WheelEvent("wheel", { deltaX: frame % 40 < 20 ? 4 : -4 }));
    await new Promise(requestAnimationFrame);
    times.push(performance.now());
  }
  return times.slice(1).map((time, frame) => time - times[frame]);
}

/**
 * A browser of its own, so that no run warms another's caches.
 * @param {string} file
 */
async function measure(file) {
  const browser = await launchChromium();
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  // Of the page's process. Unlike the other figures, it holds on a busy machine.
  const cpuMs = async () =>
    1000 *
    ((await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ProcessTime")?.value ?? NaN);
  await page.goto(pathToFileURL(file).href);
  await page.locator(".status:not(:empty)").waitFor(); // the timeline has been painted
  const openMs = await page.evaluate(() => new Promise(requestAnimationFrame).then(() => performance.now()));
  const openCpuMs = await cpuMs();
  // The worst case: nearly every bar is in view.
  await page.getByRole("button", { name: "Whole window" }).click();
  await page.locator(".lanes").press("+");
  await page.locator(".lanes").scrollIntoViewIfNeeded();
  const cpuBefore = await cpuMs();
  const frameMs = quantile(await page.evaluate(panAndTime, frames), 0.95);
  const frameCpuMs = ((await cpuMs()) - cpuBefore) / frames;
  const note = /[\d,]+ bars are merged into [\d,]+/.exec(await page.locator("main").innerText())?.[0];
  await browser.close();
  return { openMs, openCpuMs, frameMs, frameCpuMs, note };
}

const files = process.argv.slice(2);
/** @type {Awaited<ReturnType<typeof measure>>[][]} */
const runs = files.map(() => []);
for (let round = 0; round < rounds; ++round) {
  for (const [place, file] of files.entries()) runs[place].push(await measure(file));
}
console.log(
  `Medians of ${rounds} runs, and their ratios to the small page's. A frame is the 95th percentile of ${frames}.`,
);
files.forEach((file, place) => {
  /** @param {"openMs" | "openCpuMs" | "frameMs" | "frameCpuMs"} figure */
  const median = (figure, of = place) =>
    quantile(
      runs[of].map((run) => run[figure]),
      0.5,
    );
  /** @param {Parameters<typeof median>[0]} figure */
  const shown = (figure) => `${median(figure).toFixed(0)} ms (${(median(figure) / median(figure, 0)).toFixed(1)}×)`;
  const mebibytes = statSync(file).size / 2 ** 20;
  const { note } = runs[place][0];
  console.log(`${basename(file)}: ${mebibytes.toFixed(2)} MiB; ${note ?? "nothing is merged"}`);
  console.log(`  opens in ${shown("openMs")}, with ${shown("openCpuMs")} of CPU`);
  console.log(`  a frame of panning takes ${shown("frameMs")}, with ${shown("frameCpuMs")} of CPU`);
  if (place === 0) return;
  const met =
    mebibytes < targets.mebibytes && median("openMs") < targets.openMs && median("frameMs") < targets.frameMs && note;
  console.log(met ? "  Every target is met." : "  A target is MISSED.");
  if (!met) process.exitCode = 1;
});
