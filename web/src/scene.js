// What the timeline shows, and where: rows from top to bottom, and a stretch of time from left to right.
/** @import { Exhibit, Lane, Place, Span, Timeline } from "./document.js" */
import { duration, instant, quantity } from "#page/format.js";
import { Marks } from "#page/marks.js";

/** @typedef {{lane: Lane, marks: Marks, waits: boolean, top: number, height: number}} Row */
/** @typedef {{lane: Lane, rows: Row[], top: number, height: number}} Track */
/** @typedef {{row: Row, mark: number}} Pick */

const headingHeight = 30;
const trackMargin = 3;
const shortestView = 50;

export class Scene {
  left = 150;
  width = 1000;
  height = 0;
  /** @type {Set<Lane["kind"]>} */
  hidden = new Set();
  /** @type {Track[]} those that are not hidden */
  tracks = [];
  /** @type {{text: string, top: number}[]} */
  headings = [];
  /** @type {Pick | null} */
  selected = null;
  /** @type {Exhibit | null} */
  exhibit = null;
  /** @type {Span} */
  view = [0, 1];

  /** @param {Timeline} timeline */
  constructor({ inks, pictures }) {
    this.inks = inks;
    this.pictures = pictures;
    /** @type {Track[]} */
    this.allTracks = pictures.flatMap(({ lanes, names, origin }) =>
      lanes.map((lane) => {
        const rows = [lane.waits, ...lane.rows]
          .filter((packed) => packed.length > 0)
          .map((packed) => ({
            lane,
            marks: new Marks(packed, names, origin),
            waits: packed === lane.waits,
            top: 0,
            height: 0,
          }));
        return { lane, rows, top: 0, height: 0 };
      }),
    );
    this.usualOrigins = pictures.map(({ origin }) => origin);
    this.showTypicalStep();
  }

  get whole() {
    return this.#across("window");
  }

  /** The one that is presented, and the other side's example of the same finding. */
  get exhibits() {
    return [this.exhibit, this.exhibit?.counterpart].flatMap((exhibit) => (exhibit ? [exhibit] : []));
  }

  /**
   * @param {"window" | "focus"} part
   * @returns {Span}
   */
  #across(part) {
    return [
      Math.min(...this.pictures.map((picture) => picture[part][0] - picture.origin)),
      Math.max(...this.pictures.map((picture) => picture[part][1] - picture.origin)),
    ];
  }

  /** @param {number[]} origins for each picture, the time that the axis is to show as 0 */
  #align(origins) {
    this.pictures.forEach((picture, side) => {
      const ns = picture.origin - origins[side];
      picture.origin = origins[side];
      const tracks = ns === 0 ? [] : this.allTracks.filter(({ lane }) => picture.lanes.includes(lane));
      for (const { marks } of tracks.flatMap(({ rows }) => rows)) marks.shift(ns);
    });
  }

  showTypicalStep() {
    this.#align(this.usualOrigins);
    this.frame(this.#across("focus"));
  }

  layOut() {
    this.tracks = this.allTracks.filter(({ lane }) => !this.hidden.has(lane.kind));
    this.headings = [];
    let top = 0;
    for (const track of this.tracks) {
      if (track.lane.group !== this.headings.at(-1)?.text) {
        top += this.headings.length > 0 ? 8 : 0;
        this.headings.push({ text: track.lane.group, top });
        top += headingHeight;
      }
      const depth = Math.max(1, track.lane.rows.length);
      const height = depth === 1 ? 18 : track.lane.kind === "ranges" ? 16 : Math.max(7, Math.floor(32 / depth));
      let place = 0;
      // Waits lie behind the first row.
      for (const row of track.rows)
        Object.assign(row, { top: top + trackMargin + height * (row.waits ? 0 : place++), height });
      Object.assign(track, { top, height: depth * height + 2 * trackMargin });
      top += track.height;
    }
    this.height = top + 6;
  }

  get length() {
    return this.view[1] - this.view[0];
  }

  get pixelsPerNs() {
    return (this.width - this.left) / this.length;
  }

  /** @param {number} time */
  x(time) {
    return this.left + (time - this.view[0]) * this.pixelsPerNs;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.view[0] + (x - this.left) / this.pixelsPerNs;
  }

  /**
   * Stays within the window, but for a small margin.
   * @param {number} start
   * @param {number} length
   */
  #look(start, length) {
    const [first, last] = [this.whole[0] - 0.02 * length, this.whole[1] + 0.02 * length];
    start = length >= last - first ? (first + last - length) / 2 : Math.max(first, Math.min(start, last - length));
    this.view = [start, start + length];
  }

  /** @param {number} length */
  #allowed(length) {
    return Math.max(shortestView, Math.min(length, 1.04 * (this.whole[1] - this.whole[0])));
  }

  /**
   * @param {Span} span
   * @param {number} margin on each side, as a share of the span
   */
  frame([start, end], margin = 0.01) {
    const length = this.#allowed((end - start) * (1 + 2 * margin));
    this.#look((start + end - length) / 2, length);
  }

  /** @param {number} ns */
  pan(ns) {
    this.#look(this.view[0] + ns, this.length);
  }

  /**
   * @param {number} factor above 1 to zoom in
   * @param {number} time that stays where it is
   */
  zoom(factor, time = this.#pivot()) {
    const length = this.#allowed(this.length / factor);
    this.#look(time - ((time - this.view[0]) * length) / this.length, length);
  }

  /** The start of the selected bar if that is in view, and else the view's middle. */
  #pivot() {
    const time = this.selected?.row.marks.start[this.selected.mark] ?? NaN;
    return time >= this.view[0] && time <= this.view[1] ? time : this.view[0] + this.length / 2;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {Pick | null}
   */
  pickAt(x, y) {
    const time = this.timeAt(x);
    const rows = this.tracks.flatMap((track) => track.rows).filter(({ top, height }) => y >= top && y < top + height);
    for (const row of x < this.left ? [] : rows.reverse()) {
      const mark = row.marks.nearest(time);
      if (row.marks.distance(mark, time) * this.pixelsPerNs <= 3) return { row, mark };
    }
    return null;
  }

  /**
   * Moves the selection, and the view with it where it must.
   * @param {number} rowsDown
   * @param {number} marksOn
   */
  step(rowsDown, marksOn) {
    const rows = this.tracks.flatMap((track) => track.rows);
    const place = this.selected ? rows.indexOf(this.selected.row) : -1;
    const row = rows[place < 0 ? 0 : Math.max(0, Math.min(rows.length - 1, place + rowsDown))];
    const { marks } = row;
    const mark =
      row === this.selected?.row
        ? Math.max(0, Math.min(marks.length - 1, this.selected.mark + marksOn))
        : marks.nearest(this.#pivot() + 0.5);
    this.selected = { row, mark };
    if (marks.end[mark] < this.view[0] || marks.start[mark] > this.view[1]) {
      this.#look(marks.start[mark] - this.length / 2, this.length);
    }
  }

  /**
   * Where a part of the exhibit is, on the axis and among the rows.
   * @param {Exhibit} exhibit
   * @param {Place} place
   */
  locate(exhibit, place) {
    const { lanes, origin } = this.pictures[exhibit.picture];
    const [start, end] = [place.start - origin, place.end - origin];
    const middle = (start + end) / 2;
    const rows =
      this.allTracks.find((track) => track.lane === lanes[place.lane])?.rows.filter((row) => !row.waits) ?? [];
    const picks = rows.map((row) => ({ row, mark: row.marks.nearest(middle) }));
    const exact = picks.find(({ row, mark }) => row.marks.start[mark] === start);
    return { start, end, lane: lanes[place.lane], row: (exact ?? picks.at(0))?.row, pick: exact ?? null };
  }

  /**
   * Zooms to the exhibit, and shows any hidden lanes that it is in. In a diff, the other side is moved so that its
   * own example of the finding, or else its typical step, begins at the same place.
   * @param {Exhibit} exhibit
   */
  present(exhibit) {
    const other = exhibit.counterpart;
    if (this.pictures.length > 1) {
      this.#align(
        this.pictures.map(({ focus }, side) => (side === exhibit.picture ? exhibit.start : (other?.start ?? focus[0]))),
      );
    }
    const { origin } = this.pictures[exhibit.picture];
    const places = [exhibit.blocker, exhibit.subject].flatMap((place) => (place ? [this.locate(exhibit, place)] : []));
    for (const { lane } of places) this.hidden.delete(lane.kind);
    const [start, end] = [exhibit.start - origin, exhibit.end - origin];
    // A long kernel at either end need not be seen whole.
    const reach = Math.max(end - start, 1000);
    const times = places.flatMap((place) => [
      Math.max(place.start, Math.min(place.end, start - reach)),
      Math.min(place.end, Math.max(place.start, end + reach)),
    ]);
    this.frame([Math.min(start, ...times), Math.max(end, other ? other.end - other.start : end, ...times)], 0.6);
    this.exhibit = exhibit;
    this.selected = places.at(-1)?.pick ?? null;
  }

  /**
   * A title and a line of facts.
   * @param {Pick} pick
   */
  describe({ row: { lane, marks }, mark }) {
    const ink = this.inks[marks.ink[mark]];
    const name = marks.names[marks.name[mark]];
    const length = marks.end[mark] - marks.start[mark];
    const ofCause = lane.kind === "path" || lane.kind === "idle" || ink.name === "blocked";
    const what = ofCause ? `${ink.name}: ${ink.meaning}${name && ` (${name})`}` : name || ink.name;
    const merged = marks.count[mark] > 1;
    const facts = [
      lane.label,
      `${duration(length)} from ${instant(marks.start[mark], length / 100)}`,
      merged && `${quantity(marks.fill[mark], "share")} filled`,
      !merged && marks.critical[mark] && "on the critical path",
    ];
    return [
      merged ? `${quantity(marks.count[mark], "count")} merged. The longest is ${what}` : what,
      facts.filter(Boolean).join(" · "),
    ];
  }
}
