/** @import { Exhibit, Finding, Paragraph, Piece } from "./document.js" */
import { html } from "#page/dom.js";

/** @param {Piece} piece */
export const toned = (piece) => html("span", { class: piece.tone }, piece.text.trim());

/**
 * A line that begins with a space is a command to copy.
 * @param {string} text
 */
function withCommands(text) {
  if (!text.includes("\n")) return [text];
  return text.split("\n").map((line) => (line.startsWith(" ") ? html("pre", {}, line.trim()) : `${line} `));
}

/** @param {Paragraph} paragraph */
export function drawParagraph({ lead, body }) {
  const labels = lead.filter((piece) => piece.text.trim());
  if (labels.length === 0 && body.tone === "strong") return html("h3", {}, body.text);
  if (!body.text && labels.length === 1) return html("h3", {}, labels[0].text);
  const classes = ["paragraph", lead[0]?.text.trim() === "Warning" ? "warning" : ""];
  // The text report keeps a margin for the names of its sections, which hang there.
  if (lead[0]?.text.length > 8) classes.push("hanging");
  const margin = classes.includes("hanging") && !lead[0].text.trim() ? [html("span")] : [];
  return html(
    "div",
    { class: classes.join(" ") },
    margin,
    labels.map(toned),
    html("div", { class: body.tone }, withCommands(body.text)),
  );
}

/**
 * @param {Finding} finding
 * @param {(exhibit: Exhibit) => void} show
 */
export function drawFinding(finding, show) {
  const { exhibit, fate, level } = finding;
  const remedy = html(
    "div",
    { class: "remedy" },
    html(
      "div",
      {},
      finding.strategy && html("strong", {}, `${finding.strategy}: `),
      withCommands(finding.strategy ? finding.advice : finding.advice.replace(/^./, (first) => first.toUpperCase())),
    ),
    finding.gain && html("div", { class: "gain" }, finding.gain),
  );
  const card = html(
    "article",
    { class: `finding ${fate === "fixed" ? fate : level}` },
    html(
      "header",
      {},
      html("span", { class: "badge" }, fate === "fixed" ? fate : fate ? `${level}, ${fate}` : level),
      html("h3", {}, finding.code),
      html("span", { class: "faint" }, finding.area),
      exhibit && html("button", { type: "button" }, "Show on the timeline"),
    ),
    html("p", {}, fate === "fixed" && "Before: ", html("strong", {}, `${finding.headline} `), finding.summary),
    finding.attribution.map(drawParagraph),
    fate !== "fixed" && finding.obstacles.map((text) => html("p", { class: "obstacle" }, text)),
    fate !== "fixed" && (finding.advice || finding.gain) && remedy,
  );
  if (exhibit) {
    card.classList.add("linked");
    card.addEventListener("click", (event) => {
      const selecting = !(event.target instanceof HTMLButtonElement) && getSelection()?.toString();
      if (!selecting) show(exhibit);
    });
  }
  return card;
}
