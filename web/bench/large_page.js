// Usage: node large_page.js SMALL.html LARGE.html...
// Times how long each page takes to open and to pan, and fails if a large one misses a target.
import { statSync } from "node:fs";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { launchChromium } from "../test/chromium.js";

const rounds = 5;
const targets = { mebibytes: 10, openMs: 2000, frameMs: 34 }; // a frame may take two of a 60 Hz display's

/**
 * @param {number[]} values
 * @param {number} fraction
 */
const quantile = (values, fraction) => values.toSorted((a, b) => a - b)[Math.floor(fraction * (values.length - 1))];

/** Runs in the page. Pans a little in each frame, and returns the frames' lengths. */
async function panAndTime() {
  const lanes = document.querySelector(".lanes");
  const times = [];
  for (let frame = 0; frame <= 120; ++frame) {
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
  await page.goto(pathToFileURL(file).href);
  await page.locator(".status:not(:empty)").waitFor(); // the timeline has been painted
  const openMs = await page.evaluate(() => new Promise(requestAnimationFrame).then(() => performance.now()));
  // The worst case: nearly every bar is in view.
  await page.getByRole("button", { name: "Whole window" }).click();
  await page.locator(".lanes").press("+");
  await page.locator(".lanes").scrollIntoViewIfNeeded();
  const frameMs = quantile(await page.evaluate(panAndTime), 0.95);
  const note = /[\d,]+ bars are merged into [\d,]+/.exec(await page.locator("main").innerText())?.[0];
  await browser.close();
  return { openMs, frameMs, note };
}

const files = process.argv.slice(2);
/** @type {Awaited<ReturnType<typeof measure>>[][]} */
const runs = files.map(() => []);
for (let round = 0; round < rounds; ++round) {
  for (const [place, file] of files.entries()) runs[place].push(await measure(file));
}
const results = files.map((file, place) => ({
  name: basename(file),
  mebibytes: statSync(file).size / 2 ** 20,
  openMs: quantile(
    runs[place].map((run) => run.openMs),
    0.5,
  ),
  frameMs: quantile(
    runs[place].map((run) => run.frameMs),
    0.5,
  ),
  note: runs[place][0].note,
}));
const [small] = results;
console.log(`Medians of ${rounds} runs. A frame is the 95th percentile of 120, while panning.`);
for (const { name, mebibytes, openMs, frameMs, note } of results) {
  const met = mebibytes < targets.mebibytes && openMs < targets.openMs && frameMs < targets.frameMs && note;
  console.log(
    `${name}: ${mebibytes.toFixed(2)} MiB; opens in ${openMs.toFixed(0)} ms (${(openMs / small.openMs).toFixed(1)}× the small page); ` +
      `a frame takes ${frameMs.toFixed(1)} ms (${(frameMs / small.frameMs).toFixed(1)}×); ${note ?? "nothing is merged"}` +
      (name === small.name ? "" : `: ${met ? "met" : "MISSED"}`),
  );
  if (!met && name !== small.name) process.exitCode = 1;
}
