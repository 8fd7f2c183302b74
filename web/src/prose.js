/** @import { Exhibit, Finding, Paragraph, Piece } from "./document.js" */
import { html } from "#page/dom.js";

/** @param {Piece} piece */
export const toned = (piece) => html("span", { class: piece.tone }, piece.text.trim());

/** @param {Paragraph} paragraph */
export function drawParagraph({ role, label, status, body, code }) {
  if (role === "heading") return html("h3", {}, body.text);
  return html(
    "div",
    { class: `paragraph role-${role}` },
    (label.text || role === "entry") && toned(label),
    status.text && toned(status),
    html("div", { class: body.tone }, body.text, code.length > 0 && html("pre", {}, code.join("\n"))),
  );
}

/**
 * @param {Finding} finding
 * @param {(exhibit: Exhibit) => void} show
 */
export function drawFinding(finding, show) {
  const { exhibit, fate, level } = finding;
  const remedy = finding.remarks.filter(({ role }) => role === "advice" || role === "gain");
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
    finding.remarks.filter((remark) => !remedy.includes(remark)).map(drawParagraph),
    remedy.length > 0 && html("div", { class: "remedy" }, remedy.map(drawParagraph)),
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
