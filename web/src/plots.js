/** @import { Plot, Plots, Unit } from "./document.js" */
import { html, svg } from "#page/dom.js";
import { logTicks, quantity, roundStep } from "#page/format.js";

/** Each series has a shape as well as a colour. */
const shapes = [
  "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
  "m-3.5 -3.5h7v7h-7z",
  "m0 -5l4.5 8h-9z",
  "m0 -5l5 5l-5 5l-5-5z",
  "m0 5l4.5 -8h-9z",
  "m-1.5 -4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
  "m-3.5 -4.5l8 4.5l-8 4.5z",
];

/**
 * From 0, or below where values are.
 * @param {number[]} values
 * @param {Unit} unit
 */
function linearTicks(values, unit) {
  if (unit === "share") return [0, 0.25, 0.5, 0.75, 1];
  if (unit === "threads") return [0, 256, 512, 768, 1024];
  const low = Math.min(0, ...values);
  const high = Math.max(...values) > low ? Math.max(0, ...values) : low + 1;
  const least = (high - low) / 4;
  const step = unit.startsWith("bytes") ? 2 ** Math.max(0, Math.ceil(Math.log2(least))) : roundStep(least);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, place) => (first + place) * step);
}

/**
 * @param {number[]} ticks
 * @param {number} from the pixel of the first tick
 * @param {number} to and of the last
 * @param {(value: number) => number} measure
 * @returns {(value: number) => number}
 */
function scale(ticks, from, to, measure = Number) {
  const low = measure(ticks[0]);
  const range = measure(ticks[ticks.length - 1]) - low || 1;
  return (value) => from + ((to - from) * (measure(value) - low)) / range;
}

/**
 * @param {Plot} plot
 * @param {number} width
 * @param {number} height
 */
function drawChart(plot, width, height) {
  const { names } = plot.x;
  const [left, right, top, bottom] = [62, width - 22, 10, height - (plot.x.label ? 38 : 22)];
  const points = plot.series.flatMap((series) => series.points);
  const values = points.flatMap(([, y, low, high]) => [y, low ?? y, high ?? y]).filter((y) => !plot.y.log || y > 0);
  if (values.length === 0) return null;
  const xTicks =
    names?.map((_, place) => place) ??
    linearTicks(
      points.map(([at]) => at),
      plot.x.unit,
    );
  const yTicks = plot.y.log ? logTicks(Math.min(...values), Math.max(...values)) : linearTicks(values, plot.y.unit);
  const x = scale(xTicks, left + (names ? 16 : 0), right);
  const y = scale(yTicks, bottom, top, plot.y.log ? (value) => Math.log(Math.max(value, yTicks[0])) : Number);
  /** @param {number} at */
  const xName = (at) => names?.[at] ?? quantity(at, plot.x.unit);

  /**
   * @param {Plot["series"][number]} series
   * @param {number} place
   */
  const line = ({ name, points: own }, place) =>
    svg(
      "g",
      { class: `series series-${plot.series.length > 1 ? place : 1}` },
      svg("polyline", { points: own.map(([at, value]) => `${x(at)},${y(value)}`).join(" ") }),
      own.flatMap(([at, value, low, high]) => [
        low && high ? svg("path", { class: "interval", d: `M${x(at)} ${y(low)}V${y(high)}` }) : null,
        svg(
          "path",
          { class: names || own.length === 1 ? "point" : "point latent", d: `M${x(at)} ${y(value)}${shapes[place]}` },
          svg("title", {}, `${name} at ${xName(at)}: ${quantity(value, plot.y.unit)}`),
        ),
      ]),
    );

  const band = plot.band?.map((at) => Math.min(right, Math.max(left, x(at))));
  const stride = Math.ceil(xTicks.length / 8);
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${plot.title}. ${plot.note}` },
    band && svg("rect", { class: "band", x: band[0], y: top, width: band[1] - band[0], height: bottom - top }),
    yTicks.flatMap((tick) => [
      svg("path", { class: "rule", d: `M${left} ${y(tick)}H${right}` }),
      svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, quantity(tick, plot.y.unit)),
    ]),
    xTicks
      .filter((_, place) => place % stride === 0)
      .map((tick) => svg("text", { x: x(tick), y: bottom + 17, "text-anchor": "middle" }, xName(tick))),
    svg("text", { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, plot.x.label),
    plot.series.map(line),
    plot.marker && svg("circle", { class: "marker", cx: x(plot.marker[0]), cy: y(plot.marker[1]), r: 5 }),
  );
}

/** @param {Plot} plot */
function drawPlot(plot) {
  /**
   * @param {Plot["series"][number]} series
   * @param {number} place
   */
  const key = ({ name }, place) =>
    html(
      "li",
      {},
      svg(
        "svg",
        { width: 14, height: 12, class: `series series-${place}` },
        svg("path", { class: "point", d: `M6 6${shapes[place]}` }),
      ),
      name,
    );
  return html(
    "figure",
    {},
    html(
      "figcaption",
      { title: plot.title },
      html("strong", {}, plot.title),
      html("div", { class: "faint" }, plot.note),
    ),
    plot.x.names ? drawChart(plot, 520, 280) : drawChart(plot, 350, plot.x.label ? 180 : 130),
    plot.series.length > 1 && html("ul", { class: "legend" }, plot.series.map(key)),
  );
}

/** @param {Plots} block */
export const drawPlots = ({ plots }) =>
  html("div", { class: plots[0].x.names ? "plots wide" : "plots" }, plots.map(drawPlot));
