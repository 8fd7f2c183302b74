// The timeline's controls: pointer, wheel, keyboard and buttons.
/** @import { Exhibit, Lane, Span, Timeline } from "./document.js" */
/** @import { Pick } from "./scene.js" */
import { button, html } from "#page/dom.js";
import { duration, instant } from "#page/format.js";
import { swatch } from "#page/inks.js";
import { Painter } from "#page/painter.js";
import { Scene } from "#page/scene.js";
import { searchBox } from "#page/search.js";

const help =
  "Drag or ← → to pan. Ctrl+wheel, pinch or + − to zoom. Click a bar, or ↑ ↓ for a row and N P for its next and " +
  "previous bar; Enter or a double click zooms to it. 0 goes to a typical step.";

/** @type {[label: string, kind: Lane["kind"]][]} */
const optionalLanes = [
  ["Ranges", "ranges"],
  ["Threads", "thread"],
  ["Hardware channels", "channel"],
];

export class TimelineView {
  #axis = html("canvas", { class: "axis", "aria-hidden": "true" });
  #lanes = html("canvas", { class: "lanes", tabindex: 0, role: "application", "aria-label": `Timeline. ${help}` });
  #range = html("span", { class: "shown faint" });
  #status = html("div", { class: "status", role: "status" });
  #tooltip = html("div", { class: "tooltip", hidden: "" });
  /** @type {Map<Lane["kind"], HTMLButtonElement>} */
  #toggles = new Map();
  /** @type {Painter | undefined} */
  #painter;
  #paintIsDue = false;
  #scene;

  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.#scene = new Scene(timeline);
    const frame = html(
      "div",
      { class: "frame" },
      html("div", { class: "ruler" }, this.#status, this.#axis),
      this.#lanes,
      this.#tooltip,
    );
    this.node = html(
      "div",
      { class: "timeline" },
      this.#toolbar(),
      frame,
      this.#legend(),
      html("p", { class: "faint help" }, help),
    );
    this.#followPointer();
    this.#followKeys();
    new ResizeObserver(() => requestAnimationFrame(() => this.restyle())).observe(this.node);
  }

  /** Call it when the theme changes. */
  restyle() {
    const scene = this.#scene;
    if (this.#lanes.clientWidth === 0) return; // its section is folded
    scene.width = this.#lanes.clientWidth;
    scene.left = Math.min(150, Math.round(scene.width / 4));
    scene.layOut();
    for (const [kind, toggle] of this.#toggles) toggle.setAttribute("aria-pressed", String(!scene.hidden.has(kind)));
    this.#painter = new Painter(scene, this.#axis, this.#lanes);
    this.#painter.paint();
    this.#describe();
  }

  /**
   * Leaves the page where it is, as `frame` does.
   * @param {Exhibit} exhibit
   */
  openOn(exhibit) {
    this.#scene.present(exhibit);
  }

  /** @param {Span} span */
  frame(span) {
    this.#select(null);
    this.#update((scene) => scene.frame(span, 0.05));
  }

  /** @param {Exhibit} exhibit */
  show(exhibit) {
    this.node.closest("details")?.setAttribute("open", "");
    this.#scene.present(exhibit);
    this.restyle();
    this.node.scrollIntoView();
    this.#lanes.focus({ preventScroll: true });
    const subject = exhibit.subject && this.#scene.locate(exhibit, exhibit.subject).row;
    if (subject) this.#scrollTo(subject.top);
  }

  /** @param {(scene: Scene) => void} change */
  #update(change) {
    change(this.#scene);
    this.#describe();
    if (this.#paintIsDue) return;
    this.#paintIsDue = true;
    requestAnimationFrame(() => {
      this.#paintIsDue = false;
      this.#painter?.paint();
    });
  }

  #describe() {
    const scene = this.#scene;
    const { exhibit, selected } = scene;
    const from = instant(scene.view[0], scene.length / 100);
    this.#range.textContent = `${duration(scene.length)} from ${from}`;
    const parts = selected ? scene.describe(selected) : [];
    if (exhibit) {
      const [blocker, subject] = [exhibit.blocker, exhibit.subject].map((place) => {
        const found = place && scene.locate(exhibit, place);
        return found && (found.pick ? `${found.lane.label}'s ${scene.describe(found.pick)[0]}` : found.lane.label);
      });
      const where = blocker ? `: ${blocker} holds up ${subject}` : subject ? `: ${subject}` : "";
      const [own, other] = scene.exhibits.map(({ start, end }) => duration(end - start));
      parts.splice(0, 2, exhibit.code + where, `the shaded time is ${own}${other ? `, and was ${other} before` : ""}`);
    }
    const text = parts.join(" · ") || "Click a bar or a finding to have it described here.";
    if (this.#status.textContent !== text) this.#status.textContent = text; // or a screen reader would repeat it
  }

  /** @param {number} y among the lanes */
  #scrollTo(y) {
    const margin = 110;
    const onScreen = this.#lanes.getBoundingClientRect().top + y;
    scrollBy(0, onScreen - Math.max(margin, Math.min(onScreen, innerHeight - margin)));
  }

  #toolbar() {
    const scene = this.#scene;
    for (const [label, kind] of optionalLanes) {
      if (!scene.allTracks.some(({ lane }) => lane.kind === kind)) continue;
      const toggle = () => {
        if (!scene.hidden.delete(kind)) scene.hidden.add(kind);
        this.restyle();
      };
      this.#toggles.set(kind, button(label, toggle));
    }
    return html(
      "div",
      { class: "toolbar" },
      button("Typical step", () => this.#update(() => scene.showTypicalStep())),
      button("Zoom to all", () => this.#update(() => scene.frame(scene.whole))),
      button("−", () => this.#update(() => scene.zoom(0.5)), { "aria-label": "Zoom out" }),
      button("+", () => this.#update(() => scene.zoom(2)), { "aria-label": "Zoom in" }),
      this.#range,
      searchBox(scene, (pick) => {
        if (scene.hidden.delete(pick.row.lane.kind)) this.restyle();
        this.#select(pick);
        this.#zoomToSelection();
      }),
      [...this.#toggles.values()],
    );
  }

  #legend() {
    const { allTracks, inks } = this.#scene;
    const used = new Set();
    for (const { marks } of allTracks.flatMap((track) => track.rows)) {
      for (let mark = 0; mark < marks.length; ++mark) used.add(marks.ink[mark]);
    }
    return html(
      "ul",
      { class: "legend" },
      inks
        .filter(({ name }, ink) => used.has(ink) && name !== "iteration")
        .map(({ name, meaning }) =>
          html("li", { title: meaning }, swatch(name), name === "blocked" ? "ready, but blocked" : name),
        ),
      html("li", {}, html("span", { class: "swatch critical" }), "on the critical path"),
    );
  }

  /** @param {Pick | null} pick */
  #select(pick) {
    this.#update((scene) => Object.assign(scene, { selected: pick, exhibit: null }));
  }

  #zoomToSelection() {
    const { selected } = this.#scene;
    if (!selected) return;
    const { marks } = selected.row;
    this.#update((scene) => scene.frame([marks.start[selected.mark], marks.end[selected.mark]], 0.25));
  }

  /** @param {PointerEvent} event */
  #showTooltip({ offsetX, offsetY }) {
    const pick = this.#scene.pickAt(offsetX, offsetY);
    const tooltip = this.#tooltip;
    tooltip.hidden = !pick;
    if (!pick) return;
    const [title, facts] = this.#scene.describe(pick);
    tooltip.replaceChildren(html("strong", {}, title), html("div", {}, facts));
    tooltip.style.left = `${Math.max(0, Math.min(offsetX + 12, this.#scene.width - tooltip.offsetWidth - 4))}px`;
    tooltip.style.top = `${this.#lanes.offsetTop + offsetY + 16}px`;
  }

  #followPointer() {
    const lanes = this.#lanes;
    /** @type {{x: number, moved: boolean} | null} */
    let drag = null;
    lanes.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      drag = { x: event.clientX, moved: false };
      lanes.setPointerCapture(event.pointerId);
    });
    lanes.addEventListener("pointermove", (event) => {
      if (!drag) return this.#showTooltip(event);
      const distance = drag.x - event.clientX;
      if (!drag.moved && Math.abs(distance) < 4) return;
      drag = { x: event.clientX, moved: true };
      this.#tooltip.hidden = true;
      this.#update((scene) => scene.pan(distance / scene.pixelsPerNs));
    });
    lanes.addEventListener("pointerup", (event) => {
      if (drag && !drag.moved) this.#select(this.#scene.pickAt(event.offsetX, event.offsetY));
      drag = null;
    });
    lanes.addEventListener("pointercancel", () => (drag = null));
    lanes.addEventListener("pointerleave", () => (this.#tooltip.hidden = true));
    lanes.addEventListener("dblclick", () => this.#zoomToSelection());
    lanes.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });
  }

  /**
   * A plain turn is left to scroll the page. Browsers report a pinch as a turn with Ctrl.
   * @param {WheelEvent} event
   */
  #turnWheel(event) {
    const { deltaX, deltaY } = event;
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && !event.shiftKey && Math.abs(deltaX) <= Math.abs(deltaY)) return;
    event.preventDefault();
    this.#tooltip.hidden = true;
    const factor = Math.exp(-Math.max(-50, Math.min(deltaY, 50)) / 100);
    this.#update((scene) =>
      zooms ? scene.zoom(factor, scene.timeAt(event.offsetX)) : scene.pan((deltaX || deltaY) / scene.pixelsPerNs),
    );
  }

  #followKeys() {
    const scene = this.#scene;
    /** @type {(rowsDown: number, marksOn: number) => void} */
    const step = (rowsDown, marksOn) => {
      scene.step(rowsDown, marksOn);
      this.#select(scene.selected);
      this.#scrollTo(scene.selected?.row.top ?? 0);
    };
    /** @type {[keys: string[], act: () => void][]} */
    const bindings = [
      [["arrowleft", "a"], () => scene.pan(-scene.length / 8)],
      [["arrowright", "d"], () => scene.pan(scene.length / 8)],
      [["+", "=", "w"], () => scene.zoom(1.5)],
      [["-", "s"], () => scene.zoom(1 / 1.5)],
      [["0"], () => scene.showTypicalStep()],
      [["arrowup"], () => step(-1, 0)],
      [["arrowdown"], () => step(1, 0)],
      [["p"], () => step(0, -1)],
      [["n"], () => step(0, 1)],
      [["enter"], () => this.#zoomToSelection()],
      [["escape"], () => this.#select(null)],
    ];
    this.#lanes.addEventListener("keydown", (event) => {
      const binding = bindings.find(([keys]) => keys.includes(event.key.toLowerCase()));
      if (!binding || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.#update(binding[1]);
    });
  }
}
