const inkBits = 31;
const criticalBit = 32;
const mergedBit = 64;

/** A row's bars, in order and never overlapping, as parallel arrays. */
export class Marks {
  length = 0;

  /**
   * @param {number[]} packed for each bar: the time since the last one's end, its length, its style and its name, and
   *   then, if it is merged, a count and how many percent of it are filled
   * @param {string[]} names
   * @param {number} origin
   */
  constructor(packed, names, origin) {
    const most = packed.length / 4;
    this.names = names;
    this.start = new Float64Array(most);
    this.end = new Float64Array(most);
    this.ink = new Uint8Array(most);
    this.critical = new Uint8Array(most);
    this.name = new Uint32Array(most);
    this.count = new Uint32Array(most).fill(1);
    this.fill = new Float32Array(most).fill(1);
    for (let at = 0, time = -origin; at < packed.length; ++this.length) {
      const mark = this.length;
      this.start[mark] = time += packed[at++];
      this.end[mark] = time += packed[at++];
      const style = packed[at++];
      this.ink[mark] = style & inkBits;
      this.critical[mark] = style & criticalBit;
      this.name[mark] = packed[at++];
      if (style & mergedBit) {
        this.count[mark] = packed[at++];
        this.fill[mark] = packed[at++] / 100;
      }
    }
  }

  /** @param {number} ns */
  shift(ns) {
    for (let mark = 0; mark < this.length; ++mark) {
      this.start[mark] += ns;
      this.end[mark] += ns;
    }
  }

  /**
   * The first bar that ends at this time or later; the length where none does.
   * @param {number} time
   */
  firstFrom(time) {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.end[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /**
   * How far the bar is from the time; 0 where it holds it.
   * @param {number} mark
   * @param {number} time
   */
  distance(mark, time) {
    return Math.max(0, this.start[mark] - time, time - this.end[mark]);
  }

  /**
   * The row must not be empty.
   * @param {number} time
   */
  nearest(time) {
    const later = Math.min(this.firstFrom(time), this.length - 1);
    return later > 0 && this.distance(later - 1, time) < this.distance(later, time) ? later - 1 : later;
  }
}
