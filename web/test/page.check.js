// scripts/page-check runs this. SCREENSHOTS names a folder for a picture of each kind of page, in both themes.
/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchChromium } from "./chromium.js";
import { hostileName, kinds, pageOf, recording, scratch, writeLoop } from "./pages.js";

const browser = await launchChromium();
const context = await browser.newContext({ viewport: { width: 1280, height: 900 } });
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** @param {Page} page */
const nextFrame = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

/**
 * Opens the file and runs the body. Any message on the console, error or request fails the test.
 * @param {string} file
 * @param {(page: Page) => Promise<void>} body
 */
async function visit(file, body) {
  const page = await context.newPage();
  const url = pathToFileURL(file).href;
  /** @type {string[]} */
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(String(error)));
  page.on("request", (request) => {
    if (request.url() !== url && !request.url().startsWith("data:")) complaints.push(`requested ${request.url()}`);
  });
  await page.goto(url);
  await nextFrame(page);
  assert.deepEqual(complaints, []);
  await body(page);
  await nextFrame(page);
  assert.deepEqual(complaints, []);
  await page.close();
}

/** @param {Page} page */
const status = (page) => page.getByRole("status").innerText();

/** @param {Page} page */
async function pixels(page) {
  await nextFrame(page);
  return page.locator(".lanes").evaluate((canvas) => /** @type {HTMLCanvasElement} */ (canvas).toDataURL());
}

/**
 * What the timeline says that it shows, in nanoseconds.
 * @param {Page} page
 */
async function view(page) {
  const [length, start] = (await page.locator(".shown").innerText()).split(" from ").map((text) => {
    const [number, unit = "ns"] = text.split(" ");
    return Number(number) * 1000 ** ["ns", "µs", "ms", "s"].indexOf(unit);
  });
  return { start, length };
}

/**
 * @param {number} value
 * @param {number} expected
 */
const assertNear = (value, expected) =>
  assert.ok(Math.abs(value / expected - 1) < 0.1, `${value} is not about ${expected}`);

for (const [kind, [make, verdict, ...sections]] of Object.entries(kinds)) {
  test(`the page of ${kind} loads cleanly, and fits a phone`, () =>
    visit(make(), async (page) => {
      assert.match(await page.locator("h1").innerText(), verdict);
      const headings = await page.locator("h2").allInnerTexts();
      assert.deepEqual(
        headings.filter((heading) => sections.includes(heading)),
        sections,
      );
      assert.doesNotMatch(
        await page
          .locator("main")
          .evaluate((main) => new XMLSerializer().serializeToString(main).replace(/url\(.*?\)/g, "")),
        /NaN|undefined|Infinity/,
      );
      for (const colorScheme of process.env.SCREENSHOTS ? /** @type {const} */ (["light", "dark"]) : []) {
        await page.emulateMedia({ colorScheme });
        await nextFrame(page);
        await page.screenshot({
          path: join(process.env.SCREENSHOTS ?? "", `${kind}-${colorScheme}.png`),
          fullPage: true,
        });
      }
      await page.setViewportSize({ width: 400, height: 800 });
      await nextFrame(page);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
    }));
}

const demo = kinds.demo[0]();

/** @param {Page} page */
async function typicalStep(page) {
  await page.getByRole("button", { name: "Typical step" }).click();
  return view(page);
}

test("the timeline opens on the first finding's evidence, and the page at its top", () =>
  visit(demo, async (page) => {
    assert.match(await status(page), /^copy-queue-blocking: stream \d+'s upload .* holds up/);
    assert.equal(await page.evaluate(() => scrollY), 0);
    const opening = await view(page);
    assert.ok(opening.length < (await typicalStep(page)).length / 3);
  }));

test("the search goes through kernels, ranges and calls", () =>
  visit(pageOf(["analyze", writeLoop("search.json", "advance", 8)]), async (page) => {
    const [box, tally] = [page.getByRole("searchbox"), page.locator(".tally")];
    await box.fill("LAUNCHK");
    assert.match(await tally.innerText(), /^1 of \d{3}$/);
    assert.match(await status(page), /^cudaLaunchKernel · thread/);
    const first = await view(page);
    await box.press("Enter");
    assert.match(await tally.innerText(), /^2 of/);
    assert.ok((await view(page)).start > first.start);
    await box.press("Shift+Enter");
    assert.deepEqual(await view(page), first);

    await box.fill("advance");
    const lanes = [];
    for (let match = 0; match < 25; ++match) {
      lanes.push(await status(page));
      await box.press("Enter");
    }
    assert.match(lanes.join("\n"), /^advance · stream 7/m);
    assert.match(lanes.join("\n"), /^advance · ranges/m);
    await box.fill("absent(");
    assert.equal(await tally.innerText(), "no match");
  }));

/** The demo's page, with a made-up strip of four steps, the third of which is slow. */
function withSteps() {
  const html = readFileSync(demo, "utf8");
  const [, json] = /id="document">(.*)<\/script>/.exec(html) ?? [];
  const data = JSON.parse(json);
  const section = data.sections.find((/** @type {{heading: string}} */ { heading }) => heading === "Timeline");
  const timeline = section.blocks.find((/** @type {{type: string}} */ { type }) => type === "timeline");
  const cells = [1, 1, 3, 1].map((ms, place) => ({
    start: timeline.pictures[0].window[0] + 3e6 * place,
    ns: 1e6 * ms,
    slow: ms > 1,
    label: `step ${place}`,
  }));
  section.blocks = [{ type: "steps", caption: "4 steps", cells }, timeline];
  const file = join(scratch, "steps.html");
  const changed = JSON.stringify(data).replaceAll("<", "\\u003c");
  writeFileSync(
    file,
    html.replace(json, () => changed),
  );
  return file;
}

test("a click on a step takes the timeline to it, and the arrow keys to the next", () =>
  visit(withSteps(), async (page) => {
    await page.locator(".steps .slow").click();
    assert.equal(await page.locator(".steps + p").innerText(), "step 2");
    const slow = await view(page);
    assertNear(slow.length, 3.3e6);
    await page.keyboard.press("ArrowRight");
    const next = await view(page);
    assertNear(next.length, 1.1e6);
    assertNear(next.start - slow.start, 3.1e6);
  }));

test("a click on a finding zooms to its blocker and the blocked", () =>
  visit(demo, async (page) => {
    const [opening, before] = [await typicalStep(page), await pixels(page)];
    const summary = page.locator(".finding p").first();
    const [, blocked, blocker] =
      /Stream (\d+)'s upload was ready .* behind stream (\d+)'s/.exec(await summary.innerText()) ?? [];
    await summary.click();
    assert.match(await status(page), new RegExp(`stream ${blocker}'s upload .* holds up stream ${blocked}'s upload`));
    assert.ok((await view(page)).length < opening.length / 3);
    const withArrow = await pixels(page);
    assert.notEqual(withArrow, before);
    await page.keyboard.press("Escape");
    assert.notEqual(await pixels(page), withArrow);
  }));

test("the pointer zooms, pans, selects and hides lanes", () =>
  visit(demo, async (page) => {
    const opening = await typicalStep(page);
    await page.locator(".lanes").scrollIntoViewIfNeeded();
    const box = await page.locator(".lanes").boundingBox();
    assert.ok(box);
    const [x, criticalPath] = [box.x + 700, box.y + 90];
    await page.mouse.click(x, criticalPath);
    assert.match(await status(page), /^kernel: a kernel was running .* critical path/);
    assert.match(await page.locator(".tooltip").innerText(), /a kernel was running/);

    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -100);
    await page.keyboard.up("Control");
    await nextFrame(page);
    const zoomed = await view(page);
    assertNear(zoomed.length, opening.length / Math.exp(0.5));

    await page.mouse.down();
    await page.mouse.move(x - (box.width - 150) / 4, criticalPath, { steps: 3 });
    await page.mouse.up();
    assertNear((await view(page)).start - zoomed.start, zoomed.length / 4);

    await page.getByRole("button", { name: "Zoom to all" }).click();
    assert.ok((await view(page)).length > 2 * opening.length);
    await page.getByRole("button", { name: "Hardware channels" }).click();
    assert.notEqual((await page.locator(".lanes").boundingBox())?.height, box.height);
  }));

test("the keyboard alone reaches a finding, and moves about the timeline", () =>
  visit(demo, async (page) => {
    /** @param {string[]} keys */
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("Tab", "Tab", "Tab", "Enter"); // the theme, the section, the finding
    assert.match(await status(page), /holds up/);
    await press("n");
    assert.match(await status(page), /· stream \d+ · 1(\.0\d)? ms from .* on the critical path$/);
    await press("Enter");
    const kernel = await view(page);
    assertNear(kernel.length, 1.5e6);
    await press("ArrowRight");
    assertNear((await view(page)).start - kernel.start, kernel.length / 8);
    await press("+");
    assertNear((await view(page)).length, 1e6);
    await press("ArrowUp");
    assert.match(await status(page), /^blocked: it was ready/);
    await press("0");
    assert.deepEqual(await view(page), await typicalStep(page));
  }));

test("the theme follows the system, and the button turns it over", () =>
  visit(demo, async (page) => {
    const light = await pixels(page);
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await pixels(page), light);
    await page.getByRole("button", { name: "Light theme" }).click();
    assert.equal(await pixels(page), light);
  }));

test("no two causes look alike without colour", () =>
  visit(demo, async (page) => {
    const textures = await page.evaluate(async (module) => {
      const { textureTile } = await import(module);
      const { sections } = JSON.parse(document.getElementById("document")?.textContent ?? "");
      /** @type {string[]} */
      const inks = sections
        .find((/** @type {{heading: string}} */ { heading }) => heading === "Timeline")
        .blocks.find((/** @type {{type: string}} */ { type }) => type === "timeline")
        .inks.map((/** @type {{name: string}} */ ink) => ink.name);
      return inks.slice(0, inks.indexOf("blocked")).map((cause) => textureTile(cause)?.toDataURL());
    }, "#page/inks.js");
    assert.ok(textures.length >= 16);
    assert.equal(new Set(textures).size, textures.length);
  }));

test("a fixed finding leads to the earlier of two recordings", () =>
  visit(pageOf(["diff", recording("blocked-queue"), recording("rotated")]), async (page) => {
    await page.locator(".finding.fixed").getByRole("button").click();
    assert.match(await status(page), /^copy-queue-blocking: stream \d+'s upload .* holds up/);
  }));

test("a finding that remains has an example on both sides", () =>
  visit(pageOf(["diff", recording("readback"), recording("converge")]), async (page) => {
    await page.locator(".finding", { hasText: "sync-stall" }).first().getByRole("button").click();
    assert.match(await status(page), /^sync-stall: .* the shaded time is .*, and was .* before/);
  }));

test("names stay text", () =>
  visit(pageOf(["analyze", writeLoop("<b>&.json", hostileName, 8)]), async (page) => {
    assert.match(await page.locator(".masthead").innerText(), /<b>&\.json/);
    await page.locator(".flame").getByRole("button", { name: hostileName, exact: true }).first().click();
    await page.mouse.move(0, 0); // or the frame that is drawn under it takes the status line back
    await page.keyboard.press("ArrowUp");
    assert.match(await page.locator(".flame + p").innerText(), /^all: /);
    await page.locator(".finding button").first().click();
    assert.equal(await page.locator("img, b").count(), 0);
    assert.equal(await page.locator("script").count(), 3);
    assert.equal(await page.evaluate(() => "broken" in window), false);
  }));

test("a long recording says what it has merged", () =>
  visit(pageOf(["analyze", writeLoop("long.json", "advance", 1200)]), async (page) => {
    assert.match(await page.locator("main").innerText(), /[\d,]+ bars are merged into [\d,]+/);
    await page.locator(".finding button").first().click();
    assert.match(await status(page), /cudaLaunchKernel holds up stream 7's advance/);
  }));

test("with no script, the page shows the text report", async () => {
  const page = await browser.newPage({ javaScriptEnabled: false });
  await page.setContent(readFileSync(demo, "utf8"));
  assert.match(await page.locator("pre").innerText(), /Copy engines +problem +copy-queue-blocking/);
});
