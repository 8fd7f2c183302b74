/** @import { Flame } from "./document.js" */
import { button, html } from "#page/dom.js";
import { quantity } from "#page/format.js";

const rowHeight = 22;
const narrowestShare = 0.002;

/** @typedef {{name: string, depth: number, weights: number[], parent?: Frame, children: Frame[]}} Frame */

/** @param {Flame["nodes"]} nodes */
function treeOf(nodes) {
  /** @type {Frame[]} */
  const open = [];
  for (const node of nodes) {
    open[node.depth] = { ...node, parent: open[node.depth - 1], children: [] };
    open[node.depth].parent?.children.push(open[node.depth]);
  }
  return open[0];
}

/** @param {Flame} flame */
export function drawFlame({ weights, nodes }) {
  const root = treeOf(nodes);
  const offered = weights.map((_, choice) => choice).filter((choice) => root.weights[choice] > 0);
  const graph = html("div", { class: "flame", role: "group", "aria-label": "Flame graph" });
  const status = html("p", { class: "faint" }, "Click a frame to widen it. The arrow keys move between frames.");
  /** @type {Map<Frame, HTMLButtonElement>} */
  const drawn = new Map();
  let weight = offered[0] ?? 0;
  let widened = root;

  /**
   * @param {Frame} frame
   * @param {number} left
   * @param {number} width as shares of the graph's
   */
  function place(frame, left, width) {
    const share = quantity(frame.weights[weight] / (root.weights[weight] || 1), "share");
    const title = `${frame.name}: ${quantity(frame.weights[weight], weights[weight].unit)}, ${share}`;
    const style = `left: ${100 * left}%; width: ${100 * width}%; top: ${frame.depth * rowHeight}px`;
    const attributes = {
      style,
      title,
      tabindex: frame === widened ? 0 : -1,
      class: frame.children.length ? "" : "leaf",
    };
    const node = button(width > 0.02 ? frame.name : "", () => widen(frame), attributes);
    for (const event of ["focus", "pointerenter"]) node.addEventListener(event, () => (status.textContent = title));
    node.addEventListener("keydown", (event) => moveFocus(frame, event));
    drawn.set(frame, node);
  }

  /** @type {typeof place} */
  function placeWithChildren(frame, left, width) {
    place(frame, left, width);
    for (const child of [...frame.children].sort((a, b) => b.weights[weight] - a.weights[weight])) {
      const share = child.weights[weight] / widened.weights[weight];
      if (share >= narrowestShare) placeWithChildren(child, left, share);
      left += share;
    }
  }

  function draw() {
    drawn.clear();
    for (let above = widened.parent; above; above = above.parent) place(above, 0, 1);
    placeWithChildren(widened, 0, 1);
    graph.replaceChildren(...drawn.values());
    graph.style.height = `${rowHeight * (1 + Math.max(...[...drawn.keys()].map((frame) => frame.depth)))}px`;
    choices.forEach((choice, index) => choice.setAttribute("aria-pressed", String(offered[index] === weight)));
  }

  /** @param {Frame} frame */
  function widen(frame) {
    widened = frame;
    draw();
    drawn.get(frame)?.focus();
  }

  /**
   * @param {Frame} frame
   * @param {KeyboardEvent} event
   */
  function moveFocus(frame, event) {
    const frames = [...drawn.keys()];
    const row = frames.filter((each) => each.depth === frame.depth);
    const target = {
      ArrowLeft: row[row.indexOf(frame) - 1],
      ArrowRight: row[row.indexOf(frame) + 1],
      ArrowUp: frame.parent,
      ArrowDown: frames.find((each) => each.parent === frame),
    }[event.key];
    if (event.key.startsWith("Arrow")) event.preventDefault();
    if (target) drawn.get(target)?.focus();
  }

  const choices = offered.map((choice) =>
    button(weights[choice].name, () => {
      [weight, widened] = [choice, root];
      draw();
    }),
  );
  draw();
  return html("div", {}, html("div", { class: "toolbar" }, choices), graph, status);
}
