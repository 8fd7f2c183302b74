/** @import { Gauge, Table } from "./document.js" */
import { html, svg } from "#page/dom.js";
import { logTicks, quantity } from "#page/format.js";
import { toned } from "#page/prose.js";

const gaugeWidth = 220;
const gaugeMargin = 16;

/**
 * One logarithmic scale for a column of ratios. It always holds 1.
 * @param {NonNullable<Table["gauges"]>} gauges
 */
function gaugeColumn({ heading, rows }) {
  const ends = rows.flatMap((gauge) => (gauge ? [gauge.low, gauge.high] : []));
  const low = ends.reduce((a, b) => Math.min(a, b), 1);
  const high = ends.reduce((a, b) => Math.max(a, b), 1.2);
  const ticks = logTicks(low, high).filter((tick) => tick >= low);
  const range = Math.log(ticks[ticks.length - 1] / low);
  /** @param {number} ratio */
  const x = (ratio) => gaugeMargin + ((gaugeWidth - 2 * gaugeMargin) * Math.log(ratio / low)) / range;
  const stride = Math.ceil(ticks.length / 5);
  const labelled = ticks.filter((_, place) => (place - ticks.indexOf(1)) % stride === 0);
  return {
    heading: svg(
      "svg",
      { width: gaugeWidth, height: 16, role: "img", "aria-label": heading },
      svg("title", {}, heading),
      labelled.map((tick) => svg("text", { x: x(tick), y: 12, "text-anchor": "middle" }, quantity(tick, "factor"))),
    ),
    /** @param {Gauge | null} gauge */
    cell: (gauge) =>
      svg(
        "svg",
        { width: gaugeWidth, height: 28, class: gauge?.tone ?? "", "aria-hidden": "true" },
        labelled.map((tick) => svg("path", { d: `M${x(tick)} 0v28`, class: tick === 1 ? "unity" : "rule" })),
        gauge && [
          svg("title", {}, `${heading}: ${quantity(gauge.ratio, "factor")}`),
          svg("path", { d: `M${x(1)} 14H${x(gauge.ratio)}`, class: "reach" }),
          gauge.low < gauge.high &&
            svg("path", { d: `M${x(gauge.low)} 8v12m0 -6H${x(gauge.high)}m0 -6v12`, class: "interval" }),
          svg("circle", { cx: x(gauge.ratio), cy: 14, r: 3.5 }),
        ],
      ),
  };
}

/** @param {Table} table */
export function drawTable({ columns, rows, depths, gauges }) {
  const gauge = gauges && gaugeColumn(gauges);
  const head = html(
    "tr",
    {},
    columns.map(({ heading, align }) => html("th", { class: align, scope: "col" }, heading)),
    gauge && html("th", { class: "gauge", scope: "col" }, gauge.heading),
  );
  const body = rows.map((row, index) =>
    html(
      "tr",
      { class: row[0].text ? "" : "sequel" },
      columns.map(({ align }, place) => {
        const style = place === 0 && depths[index] > 0 ? `padding-left: ${1 + depths[index]}em` : "";
        return html("td", { class: align, style }, toned(row[place]));
      }),
      gauge && html("td", { class: "gauge" }, gauge.cell(gauges.rows[index])),
    ),
  );
  const headed = columns.some(({ heading }) => heading);
  return html(
    "div",
    { class: "table" },
    html("table", { class: headed ? "" : "bare" }, headed && html("thead", {}, head), html("tbody", {}, body)),
  );
}
