// Each cause has a colour, from the style sheet, and a texture, which tells it apart without colour.
import { html } from "#page/dom.js";

const tileSize = 8;

/** Strokes across a tile, as x, y, x, y. */
const strokes = {
  none: [],
  rising: [[-4, 4, 4, -4], [-4, 12, 12, -4], [4, 12, 12, 4]],
  falling: [[-4, 4, 4, 12], [-4, -4, 12, 12], [4, -4, 12, 4]],
  crossed: [[-4, 12, 12, -4], [-4, -4, 12, 12]],
  level: [[0, 1.5, 8, 1.5], [0, 5.5, 8, 5.5]],
  upright: [[1.5, 0, 1.5, 8], [5.5, 0, 5.5, 8]],
  grid: [[0, 3.5, 8, 3.5], [3.5, 0, 3.5, 8]],
  dotted: [[1, 2, 3, 2], [5, 6, 7, 6]],
  dashed: [[0, 1.5, 4, 1.5], [4, 5.5, 8, 5.5]],
}; // prettier-ignore

/**
 * Dark inks carry white strokes and text, and light inks black.
 * @type {Record<string, [texture: keyof strokes, shade: "dark" | "light"]>}
 */
const looks = {
  kernel: ["none", "dark"],
  copy: ["level", "light"],
  memset: ["upright", "dark"],
  communication: ["grid", "dark"],
  launch: ["rising", "light"],
  dependency: ["upright", "light"],
  sync: ["falling", "dark"],
  alloc: ["crossed", "dark"],
  host: ["dotted", "light"],
  waiting: ["dashed", "light"],
  callback: ["dotted", "dark"],
  loading: ["level", "dark"],
  driver: ["rising", "dark"],
  shared: ["falling", "light"],
  tracer: ["grid", "light"],
  unexplained: ["crossed", "light"],
};

/**
 * Null for a plain ink.
 * @param {string} ink
 */
export function textureTile(ink) {
  const [texture, shade] = looks[ink] ?? ["none"];
  const tile = html("canvas", { width: tileSize, height: tileSize });
  const pen = tile.getContext("2d");
  if (texture === "none" || !pen) return null;
  pen.strokeStyle = shade === "dark" ? "#ffffff70" : "#00000048";
  pen.lineWidth = texture === "dotted" ? 2 : 1;
  for (const [fromX, fromY, toX, toY] of strokes[texture]) {
    pen.moveTo(fromX, fromY);
    pen.lineTo(toX, toY);
  }
  pen.stroke();
  return tile;
}

/**
 * The style sheet's variable for text on this ink.
 * @param {string} ink
 */
export const textOn = (ink) => (ink in looks ? `--on-${looks[ink][1]}` : "--text");

/**
 * @param {HTMLElement} node
 * @param {string} ink
 */
export function inked(node, ink) {
  const tile = textureTile(ink);
  node.style.backgroundColor = `var(--${ink})`;
  node.style.color = `var(${textOn(ink)})`;
  if (tile) node.style.backgroundImage = `url(${tile.toDataURL()})`;
  return node;
}

/** @param {string} ink */
export const swatch = (ink) => inked(html("span", { class: `swatch ${ink}` }), ink);
