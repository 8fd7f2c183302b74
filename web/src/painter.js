/** @import { Exhibit } from "./document.js" */
/** @import { Row, Scene } from "./scene.js" */
import { duration, instant, roundStep } from "#page/format.js";
import { textOn, textureTile } from "#page/inks.js";

const axisHeight = 30;
const thinnestBar = 2;

/** Draws a scene on two canvases: the axis, which stays in sight, and the lanes. Colours are read when it is made. */
export class Painter {
  /**
   * @param {Scene} scene
   * @param {HTMLCanvasElement} axis
   * @param {HTMLCanvasElement} lanes
   */
  constructor(scene, axis, lanes) {
    const style = getComputedStyle(lanes);
    /** @param {string} name */
    const colour = (name) => style.getPropertyValue(name);
    this.scene = scene;
    this.font = style.fontFamily;
    this.axis = sized(axis, scene.width, axisHeight);
    this.pen = sized(lanes, scene.width, scene.height);
    this.colours = Object.fromEntries(
      ["text", "faint", "rule", "surface", "wash", "accent", "evidence"].map((name) => [name, colour(`--${name}`)]),
    );
    this.inks = scene.inks.map(({ name }) => {
      const tile = textureTile(name);
      return {
        fill: colour(`--${name}`),
        text: colour(textOn(name)),
        texture: tile && this.pen.createPattern(tile, "repeat"),
      };
    });
  }

  paint() {
    const { pen, scene } = this;
    pen.fillStyle = this.colours.surface;
    pen.fillRect(0, 0, scene.width, scene.height);
    pen.fillStyle = this.colours.rule;
    for (const x of this.#paintAxis()) pen.fillRect(Math.round(x), 0, 1, scene.height);
    pen.font = `11px ${this.font}`;
    for (const exhibit of scene.exhibits) this.#paintEvidenceBand(exhibit);
    for (const track of scene.tracks) for (const row of track.rows) this.#paintRow(row);
    if (scene.selected && !scene.hidden.has(scene.selected.row.lane.kind)) {
      const { row, mark } = scene.selected;
      this.#outline(row, row.marks.start[mark], row.marks.end[mark]);
    }
    this.#paintLabels();
    for (const exhibit of scene.exhibits) this.#paintExhibit(exhibit);
  }

  /** Returns where its ticks are. Deep in a zoom they count from a round time, which the margin gives. */
  #paintAxis() {
    const { axis, scene, colours } = this;
    const [start, end] = scene.view;
    const step = Math.max(1, roundStep(90 / scene.pixelsPerNs));
    const stride = 10 ** Math.ceil(Math.log10(10 * step));
    const base = Math.abs(start) > 100 * step ? Math.floor(start / stride) * stride : 0;
    axis.fillStyle = colours.surface;
    axis.fillRect(0, 0, scene.width, axisHeight);
    axis.font = `11px ${this.font}`;
    axis.fillStyle = colours.faint;
    if (base !== 0) axis.fillText(`from ${instant(base)}`, 10, 19);
    const ticks = [];
    for (let time = Math.ceil(start / step) * step; time <= end; time += step) {
      const x = Math.round(scene.x(time));
      const label = (base === 0 ? "" : "+") + instant(time - base);
      ticks.push(x);
      axis.fillRect(x, 13, 1, axisHeight);
      if (x + 4 + axis.measureText(label).width < scene.width) axis.fillText(label, x + 4, 19);
    }
    // Where the view lies in the whole window.
    const room = scene.width - scene.left;
    const [from, to] = scene.view.map((time) =>
      Math.max(0, Math.min(room, (room * (time - scene.whole[0])) / (scene.whole[1] - scene.whole[0] || 1))),
    );
    axis.fillStyle = colours.rule;
    axis.fillRect(scene.left, 3, room, 3);
    axis.fillStyle = colours.accent;
    axis.fillRect(scene.left + Math.min(from, room - 4), 3, Math.max(4, to - from), 3);
    return ticks;
  }

  /**
   * Bars thinner than a pixel or two are gathered by column, in the ink that fills most of it.
   * @param {Row} row
   */
  #paintRow(row) {
    const { scene } = this;
    const { marks } = row;
    const { left, width, pixelsPerNs } = scene;
    const [start, end] = scene.view;
    /** @type {{x: number, ink: number, cover: number, critical: boolean}[]} */
    const columns = [];
    const covers = new Float64Array(this.inks.length);
    let column = { x: -1, ink: 0, cover: 0, critical: false };
    for (let mark = marks.firstFrom(start); mark < marks.length && marks.start[mark] <= end; ++mark) {
      const from = left + Math.max(0, (marks.start[mark] - start) * pixelsPerNs);
      const to = Math.min(width, left + (marks.end[mark] - start) * pixelsPerNs);
      if (to - from >= thinnestBar) {
        this.#paintBar(row, mark, from, to);
        continue;
      }
      const ink = marks.ink[mark];
      for (let x = Math.floor(from); x <= to; ++x) {
        if (x !== column.x) {
          columns.push((column = { x, ink, cover: 0, critical: false }));
          covers.fill(0);
        }
        const cover = (Math.min(to, x + 1) - Math.max(from, x)) * marks.fill[mark];
        column.cover += cover;
        column.critical ||= marks.critical[mark] > 0;
        if ((covers[ink] += cover) > covers[column.ink]) column.ink = ink;
      }
    }
    this.#paintColumns(row, columns);
  }

  /**
   * A few are drawn at full strength, so that none is missed. Many are as tall as they are dense.
   * @param {Row} row
   * @param {{x: number, ink: number, cover: number, critical: boolean}[]} columns
   */
  #paintColumns(row, columns) {
    const { pen } = this;
    const few = columns.length < this.scene.width / 16;
    const [top, height] = extentOf(row);
    /** @param {number} place */
    const heightOf = (place) =>
      few || row.waits || row.lane.kind === "path"
        ? height
        : Math.min(height, 3 + Math.round((height - 3) * columns[place].cover));
    for (let first = 0, last = 0; first < columns.length; first = ++last) {
      const column = columns[first];
      const tall = heightOf(first);
      const continues = (next = columns[last + 1]) =>
        next?.x === columns[last].x + 1 && next.ink === column.ink && heightOf(last + 1) === tall;
      while (continues()) ++last;
      const { fill, texture } = this.inks[column.ink];
      const width = Math.max(few ? thinnestBar : 1, last - first + 1);
      for (const style of texture && width > 3 ? [fill, texture] : [fill]) {
        pen.fillStyle = style;
        pen.fillRect(column.x, top + height - tall, width, tall);
      }
    }
    pen.fillStyle = this.colours.text;
    for (let first = 0, last = 0; first < columns.length; first = ++last) {
      if (!columns[first].critical) continue;
      while (columns[last + 1]?.critical && columns[last + 1].x === columns[last].x + 1) ++last;
      pen.fillRect(columns[first].x, top + height, last - first + 1, 2);
    }
  }

  /**
   * @param {Row} row
   * @param {number} mark
   * @param {number} from
   * @param {number} to
   */
  #paintBar(row, mark, from, to) {
    const { pen } = this;
    const { marks, lane } = row;
    const ink = this.inks[marks.ink[mark]];
    const [top, full] = extentOf(row);
    const height = row.waits ? full : Math.round(3 + (full - 3) * marks.fill[mark]);
    const width = to - from > 5 ? to - from - 1 : to - from;
    pen.fillStyle = ink.fill;
    if (row.waits) {
      for (let x = from; x < to; x += 6) pen.fillRect(x, top, Math.min(4, to - x), full);
      return;
    }
    pen.fillRect(from, top + full - height, width, height);
    if (ink.texture && width > 3) {
      pen.fillStyle = ink.texture;
      pen.fillRect(from, top + full - height, width, height);
    }
    if (marks.critical[mark]) {
      pen.fillStyle = this.colours.text;
      pen.fillRect(from, top + full, width, 2);
    }
    if (width < 30 || height < 12) return;
    const name = marks.names[marks.name[mark]];
    const cause = this.scene.inks[marks.ink[mark]].name;
    const ofCause = lane.kind === "path" || lane.kind === "idle";
    const label = this.#fitted(
      marks.count[mark] > 1 ? `${marks.count[mark]} merged` : ofCause ? cause : name,
      width - 8,
    );
    if (ink.texture && label) {
      pen.fillStyle = ink.fill;
      pen.fillRect(from + 2, top + full / 2 - 6, pen.measureText(label).width + 4, 12);
    }
    pen.fillStyle = ink.text;
    pen.fillText(label, from + 4, top + full / 2 + 0.5);
  }

  /**
   * @param {string} text
   * @param {number} room
   */
  #fitted(text, room) {
    const width = this.pen.measureText(text).width;
    if (width <= room) return text;
    const letters = Math.floor((text.length * room) / width) - 2;
    return letters < 6 ? "" : `${text.slice(0, letters)}…`;
  }

  #paintLabels() {
    const { pen, scene, colours } = this;
    pen.fillStyle = colours.surface;
    pen.fillRect(0, 0, scene.left - 2, scene.height);
    pen.font = `12px ${this.font}`;
    scene.tracks.forEach(({ lane, top }, place) => {
      const above = scene.tracks[place - 1]?.lane;
      const ofOneThread = above?.kind === "ranges" && lane.kind === "thread";
      pen.fillStyle = colours.rule;
      if (above?.group === lane.group && above.kind !== lane.kind && !ofOneThread) pen.fillRect(0, top, scene.width, 1);
      pen.fillStyle = lane.kind === "stream" ? colours.text : colours.faint;
      pen.fillText(this.#fitted(lane.label, scene.left - 14), 10, top + 12);
    });
    pen.font = `600 12px ${this.font}`;
    for (const { text, top } of scene.headings) {
      pen.fillStyle = colours.wash;
      pen.fillRect(0, top, scene.width, 26);
      pen.fillStyle = colours.text;
      pen.fillText(text, 10, top + 13.5);
    }
  }

  /**
   * Returns the outline's left and right.
   * @param {Row} row
   * @param {number} start
   * @param {number} end
   */
  #outline(row, start, end) {
    const { pen, scene } = this;
    const from = Math.max(scene.left - 8, scene.x(start));
    const to = Math.min(scene.width + 8, Math.max(scene.x(end), scene.x(start) + thinnestBar));
    pen.strokeStyle = this.colours.text;
    pen.lineWidth = 1.5;
    if (to > scene.left) pen.strokeRect(from - 1.5, row.top - 1, to - from + 3, row.height + 1);
    return [from, to];
  }

  /** @param {Exhibit} exhibit */
  #paintEvidenceBand(exhibit) {
    const { pen, scene } = this;
    const { origin, lanes } = scene.pictures[exhibit.picture];
    const tracks = scene.tracks.filter(({ lane }) => lane.group === lanes[0].group);
    const last = tracks[tracks.length - 1];
    const [from, to] = [exhibit.start, exhibit.end].map((time) =>
      Math.max(0, Math.min(scene.width, scene.x(time - origin))),
    );
    pen.fillStyle = this.colours.evidence;
    pen.fillRect(from, tracks[0].top - 4, to - from, last.top + last.height - tracks[0].top + 12);
  }

  /** @param {Exhibit} exhibit */
  #paintExhibit(exhibit) {
    const { pen, scene } = this;
    pen.save();
    pen.beginPath();
    pen.rect(scene.left - 2, 0, scene.width, scene.height);
    pen.clip();
    pen.font = `600 11px ${this.font}`;
    const [blocker, subject] = [exhibit.blocker, exhibit.subject].map((place) => {
      const found = place && scene.locate(exhibit, place);
      if (!found?.row || scene.hidden.has(found.lane.kind)) return null;
      const [from, to] = this.#outline(found.row, found.start, found.end);
      return { from, to, y: found.row.top + found.row.height / 2 };
    });
    if (blocker && subject) this.#paintArrow(blocker, subject);
    const length = duration(exhibit.end - exhibit.start);
    if (blocker) this.#paintTag(blocker, "blocker");
    if (subject) this.#paintTag(subject, exhibit.blocker ? "blocked" : `${exhibit.code}: ${length}`);
    pen.restore();
  }

  /**
   * It swings out to the left, since the blocked work often starts just as the blocker ends.
   * @param {{from: number, to: number, y: number}} blocker
   * @param {{from: number, y: number}} blocked
   */
  #paintArrow(blocker, blocked) {
    const { pen } = this;
    const tip = blocked.from - 3;
    const tail = Math.max(blocker.from - 2, Math.min(blocker.to, tip - 60));
    const swing = Math.min(tail, tip) - (tip - tail < 40 ? 44 : 0);
    for (const [colour, width] of /** @type {const} */ ([
      [this.colours.surface, 5],
      [this.colours.text, 2],
    ])) {
      pen.strokeStyle = pen.fillStyle = colour;
      pen.lineWidth = width;
      pen.beginPath();
      pen.moveTo(tail, blocker.y);
      pen.bezierCurveTo(swing, blocker.y, swing, blocked.y, tip - 7, blocked.y);
      pen.stroke();
    }
    pen.beginPath();
    pen.moveTo(tip, blocked.y);
    pen.lineTo(tip - 9, blocked.y - 5);
    pen.lineTo(tip - 9, blocked.y + 5);
    pen.fill();
  }

  /**
   * @param {{from: number, to: number, y: number}} bar
   * @param {string} text
   */
  #paintTag({ from, to, y }, text) {
    const { pen, scene } = this;
    if (from > scene.width || to < scene.left) return;
    const width = pen.measureText(text).width + 12;
    const x = Math.min(to + 6, scene.width - width - 2);
    pen.fillStyle = this.colours.text;
    pen.beginPath();
    pen.roundRect(x, y - 9, width, 17, 8);
    pen.fill();
    pen.fillStyle = this.colours.surface;
    pen.fillText(text, x + 6, y);
  }
}

/**
 * The top and height of a row's bars. Below them is room for the critical path's underline.
 * @param {Row} row
 */
const extentOf = ({ top, height, waits }) =>
  waits ? [top + Math.floor(height / 2) - 2, 2] : [top, height - (height > 16 ? 3 : 2)];

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function sized(canvas, width, height) {
  const tallestCanvas = 16_384; // beyond this some browsers draw nothing
  const density = Math.min(devicePixelRatio, tallestCanvas / height);
  canvas.width = Math.round(width * density);
  canvas.height = Math.round(height * density);
  canvas.style.height = `${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
  pen.scale(density, density);
  pen.textBaseline = "middle";
  return pen;
}
