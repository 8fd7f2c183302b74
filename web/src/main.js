/** @import { Block, PageDocument } from "./document.js" */
import { button, html } from "#page/dom.js";
import { drawFlame } from "#page/flame.js";
import { drawLedger } from "#page/ledger.js";
import { drawPlots } from "#page/plots.js";
import { drawFinding, drawParagraph } from "#page/prose.js";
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

/**
 * A verdict opens with its figures, or with a status and a colon. The rest says why.
 * @param {PageDocument["verdict"]} verdict
 */
function drawVerdict({ text, tone }) {
  const stop = text.indexOf(tone === "strong" ? ". " : ": ");
  const end = stop < 0 ? text.length : stop + 2;
  return html("h1", { class: tone }, text.slice(0, end), html("span", {}, text.slice(end)));
}

/** @type {PageDocument} */
const page = JSON.parse(document.getElementById("document")?.textContent ?? "");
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
      drawVerdict(page.verdict),
      page.preface.map(drawBlock),
    ),
    page.sections.map(({ heading, folded, blocks }) =>
      html("details", folded ? {} : { open: "" }, html("summary", {}, html("h2", {}, heading)), blocks.map(drawBlock)),
    ),
    html(
      "footer",
      { class: "faint" },
      `Made by dispatchprobe ${page.version}. This page loads nothing and sends nothing.`,
    ),
  ),
);
