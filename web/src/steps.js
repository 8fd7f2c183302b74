/** @import { Span, Steps } from "./document.js" */
import { button, html } from "#page/dom.js";

/**
 * A bar for each step, as high as the step is long. Tab stops at the first, and the arrow keys move along them.
 * @param {Steps} steps
 * @param {(span: Span) => void} show
 */
export function drawSteps({ caption, cells }, show) {
  const longest = Math.max(1, ...cells.map(({ ns }) => ns));
  const note = html("p", { class: "faint" }, caption);
  /** @type {HTMLButtonElement[]} */
  const bars = cells.map(({ start, ns, slow, label }, place) => {
    const choose = () => {
      for (const other of bars) other.tabIndex = other === bar ? 0 : -1;
      note.textContent = label;
      show([start, start + ns]);
    };
    const attributes = { class: slow ? "slow" : "", title: label, "aria-label": label, tabindex: place > 0 ? -1 : 0 };
    const bar = button("", choose, { ...attributes, style: `--height: ${Math.max(4, (100 * ns) / longest)}%` });
    bar.addEventListener("keydown", ({ key }) => {
      if (key !== "ArrowLeft" && key !== "ArrowRight") return;
      const next = bars[place + (key === "ArrowLeft" ? -1 : 1)];
      next?.focus();
      next?.click();
    });
    return bar;
  });
  return html("div", {}, html("div", { class: "steps", role: "group", "aria-label": caption }, bars), note);
}
