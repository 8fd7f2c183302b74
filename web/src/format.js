/** @import { Unit } from "./document.js" */

/** @param {number} value */
const threeDigits = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 * @param {(value: number) => string} digits
 */
function scaled(value, step, units, digits = threeDigits) {
  let unit = 0;
  for (; Math.abs(value) >= step - 0.5 && unit + 1 < units.length; ++unit) value /= step;
  return `${digits(value)} ${units[unit]}`;
}

const timeUnits = ["ns", "µs", "ms", "s"];
const sizeUnits = ["B", "KiB", "MiB", "GiB", "TiB"];

/** @param {number} ns */
export const duration = (ns) => (ns === 0 ? "0" : scaled(ns, 1000, timeUnits));

/**
 * An instant, with every digit that tells it from its neighbours.
 * @param {number} ns
 * @param {number} precision in nanoseconds
 */
export function instant(ns, precision = 1) {
  const step = 10 ** Math.max(0, Math.floor(Math.log10(precision)));
  const rounded = Math.round(ns / step) * step;
  return rounded === 0 ? "0" : scaled(rounded, 1000, timeUnits, (value) => String(Number(value.toFixed(9))));
}

/**
 * @param {number} value
 * @param {Unit} unit
 */
export function quantity(value, unit) {
  switch (unit) {
    case "ns":
      return duration(value);
    case "bytes":
      return scaled(value, 1024, sizeUnits);
    case "bytes/s":
      return `${scaled(value, 1024, sizeUnits)}/s`;
    case "share":
      return `${threeDigits(100 * value)}%`;
    case "factor":
      return `${threeDigits(value)}×`;
    case "count":
    case "threads":
      return value.toLocaleString("en-US", { maximumFractionDigits: 2 });
    default:
      return `${Math.round(value)} ${unit}`;
  }
}

/**
 * The least of 1, 2, 5, 10, 20… times a power of ten that is no smaller.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * Round values for a logarithmic axis, the first and last of which enclose the given ones.
 * @param {number} low
 * @param {number} high
 */
export function logTicks(low, high) {
  const factors = high / low > 300 ? [1] : high / low > 2.5 ? [1, 2, 5] : [1, 1.2, 1.5, 2, 3, 4, 5, 6, 8];
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)) - 1; power <= Math.log10(high) + 1; ++power) {
    ticks.push(...factors.map((factor) => factor * 10 ** power));
  }
  const first = ticks.findLastIndex((tick) => tick <= low);
  const last = Math.max(
    first + 1,
    ticks.findIndex((tick) => tick >= high),
  );
  return ticks.slice(first, last + 1);
}
