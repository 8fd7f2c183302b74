/** @import { Ledger } from "./document.js" */
import { html } from "#page/dom.js";
import { duration } from "#page/format.js";
import { inked, swatch } from "#page/inks.js";

/**
 * Several bars share one scale, and one order of causes.
 * @param {Ledger} ledger
 */
export function drawLedger({ bars }) {
  const longest = Math.max(1, ...bars.map(({ parts }) => parts.reduce((sum, part) => sum + part.ns, 0)));
  const meanings = new Map(bars.flatMap(({ parts }) => parts.map((part) => [part.cause, part.meaning])));
  const causes = [...meanings.keys()];

  /** @param {Ledger["bars"][number]["parts"][number]} part */
  const segment = ({ cause, ns, percent }) => {
    const share = ns / longest;
    const label = share > 0.14 ? `${cause} ${percent}` : share > 0.04 ? percent : "";
    const attributes = { style: `width: ${100 * share}%`, title: `${cause}: ${duration(ns)}, ${percent}` };
    return inked(html("div", attributes, label && html("span", {}, label)), cause);
  };
  /** @param {string} cause */
  const key = (cause) => {
    const part = bars.length === 1 && bars[0].parts.find((each) => each.cause === cause);
    return html(
      "li",
      {},
      swatch(cause),
      html("strong", {}, cause),
      part && ` ${part.percent} · ${duration(part.ns)}`,
      html("div", { class: "faint" }, meanings.get(cause)),
    );
  };
  return html(
    "div",
    { class: "ledger" },
    bars.flatMap(({ label, parts }) => [
      html("p", { class: "faint" }, label),
      html(
        "div",
        { class: "bar", role: "img", "aria-label": parts.map((part) => `${part.cause} ${part.percent}`).join(", ") },
        causes.flatMap((cause) => parts.filter((part) => part.cause === cause).map(segment)),
      ),
    ]),
    html("ul", {}, causes.map(key)),
  );
}
