/** @import { Pick, Scene } from "./scene.js" */
import { html } from "#page/dom.js";

/**
 * The operations, ranges and calls whose names hold the text, in any case, by their starts.
 * @param {Scene} scene
 * @param {string} text
 */
function barsNamed(scene, text) {
  const wanted = text.toLowerCase();
  const matching = new Map(
    scene.pictures.map(({ names }) => [names, names.map((name) => name.toLowerCase().includes(wanted))]),
  );
  /** @type {Pick[]} */
  const picks = [];
  for (const row of scene.allTracks.flatMap((track) => track.rows)) {
    if (row.waits || !["stream", "ranges", "thread"].includes(row.lane.kind)) continue;
    const matches = matching.get(row.marks.names) ?? [];
    for (let mark = 0; mark < row.marks.length; ++mark) if (matches[row.marks.name[mark]]) picks.push({ row, mark });
  }
  return picks.sort((a, b) => a.row.marks.start[a.mark] - b.row.marks.start[b.mark]);
}

/**
 * Typing goes to the first match, Enter to the next and Shift+Enter to the one before.
 * @param {Scene} scene
 * @param {(pick: Pick) => void} show
 */
export function searchBox(scene, show) {
  const label = "Find a kernel, range or call";
  const input = html("input", { type: "search", placeholder: label, "aria-label": label });
  const tally = html("span", { class: "tally faint", "aria-live": "polite" });
  /** @type {Pick[]} */
  let picks = [];
  let place = 0;
  /** @param {number} next */
  const go = (next) => {
    if (picks.length === 0) {
      tally.textContent = input.value.trim() && "no match";
      return;
    }
    place = (next + picks.length) % picks.length;
    tally.textContent = `${place + 1} of ${picks.length}`;
    show(picks[place]);
  };
  input.addEventListener("input", () => {
    picks = input.value.trim() ? barsNamed(scene, input.value.trim()) : [];
    go(0);
  });
  input.addEventListener("keydown", ({ key, shiftKey }) => {
    if (key === "Enter") go(place + (shiftKey ? -1 : 1));
  });
  return [tally, input];
}
