/** @import { Ranks } from "./document.js" */
import { html } from "#page/dom.js";

/**
 * A row for each rank and a cell for each step, the stronger the longer the rank was late or waited.
 * @param {Ranks} ranks
 */
export function drawRanks({ caption, rows }) {
  const longest = Math.max(1, ...rows.flatMap(({ cells }) => cells.map(({ ns }) => ns)));
  const lines = rows.flatMap(({ name, cells }) => [
    html("span", {}, name),
    html(
      "div",
      {},
      cells.map(({ ns, late, label }) =>
        html("i", { class: late ? "late" : "", title: label, style: `--strength: ${(100 * ns) / longest}%` }),
      ),
    ),
  ]);
  return html(
    "div",
    {},
    html("div", { class: "ranks", role: "img", "aria-label": caption }, lines),
    html("p", { class: "faint" }, caption),
  );
}
