/** @import { Block, PageDocument } from "./document.js" */
import { button, html } from "#page/dom.js";
import { drawFlame } from "#page/flame.js";
import { drawLedger } from "#page/ledger.js";
import { drawPlots } from "#page/plots.js";
import { drawFinding, drawParagraph } from "#page/prose.js";
import { drawRanks } from "#page/ranks.js";
import { drawSteps } from "#page/steps.js";
import { drawTable } from "#page/tables.js";
import { TimelineView } from "#page/timeline.js";

/** @type {TimelineView | undefined} */
let timeline;

/** @param {Block} block */
function drawBlock(block) {
  switch (block.type) {
    case "paragraph":
      return drawParagraph(block);
    case "table":
      return drawTable(block);
    case "finding":
      return drawFinding(block, (exhibit) => timeline?.show(exhibit));
    case "ledger":
      return drawLedger(block);
    case "plots":
      return drawPlots(block);
    case "flame":
      return drawFlame(block);
    case "ranks":
      return drawRanks(block);
    case "steps":
      return drawSteps(block, (span) => timeline?.frame(span));
    case "timeline":
      timeline = new TimelineView(block);
      return timeline.node;
  }
}

/** The page follows the system's theme, and this turns it over. */
function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const toggle = button("", () => apply(root.dataset.theme !== "dark"));
  /** @param {boolean} dark */
  function apply(dark) {
    root.dataset.theme = dark ? "dark" : "light";
    toggle.textContent = dark ? "Light theme" : "Dark theme";
    timeline?.restyle();
  }
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return toggle;
}

/** @type {PageDocument} */
const page = JSON.parse(document.getElementById("document")?.textContent ?? "");
const [preface, ...sections] = page.sections;
document.body.append(
  html(
    "main",
    {},
    html(
      "header",
      {},
      html(
        "div",
        { class: "masthead" },
        html("strong", {}, "dispatchprobe"),
        html("span", { class: "faint" }, page.subject),
        themeButton(),
      ),
      html("h1", { class: page.verdict.tone }, `${page.verdict.text} `, html("span", {}, page.reason)),
      [...preface.blocks, ...page.warnings].map(drawBlock),
    ),
    sections
      .filter(({ blocks }) => blocks.length > 0)
      .map(({ heading, folded, blocks }) =>
        html(
          "details",
          folded ? {} : { open: "" },
          html("summary", {}, html("h2", {}, heading)),
          blocks.map(drawBlock),
        ),
      ),
    html(
      "footer",
      { class: "faint" },
      `Made by dispatchprobe ${page.version}. This page loads nothing and sends nothing.`,
    ),
  ),
);

const first = sections.flatMap(({ blocks }) => blocks).find((block) => block.type === "finding");
if (first?.exhibit) timeline?.openOn(first.exhibit);
