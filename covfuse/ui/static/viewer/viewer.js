// The CT viewer: the slice alone and under each backbone's map, all showing one view.

import { clamp, el, stylesheet } from "../dom.js";
import { Controls } from "./controls.js";
import { listenToGestures } from "./gestures.js";
import { outward } from "./kept.js";
import { handleKey } from "./keys.js";
import { GreyLayer } from "./layers.js";
import { Pane } from "./pane.js";
import { backbones, opacity, presets } from "./settings.js";

await stylesheet(new URL("viewer.css", import.meta.url));

const MAX_ZOOM = 16;
const CINE_MS = 80;

/**
 * Dispatches "slice" when the index changes, and "mark" and "crop" when the user edits them.
 * Points and rectangles are shares of the image's width and height.
 */
export class Viewer extends EventTarget {
  index = 0;
  zoom = 1;
  tool = "window";
  opacity = opacity;
  showsOverlay = true;
  /** Whether the user may change the mark and the crop. */
  editable = true;

  #stack = null;
  #pixels = null;
  #window = null;
  #centre = { x: 0.5, y: 0.5 };
  #pointer = null;
  #mark = null;
  #crop = null;
  #enlarged = null;
  #cine = null;
  #painting = null;
  #grey = new GreyLayer();
  #panes;
  #controls;
  #canMark;

  /**
   * @param {Element} container
   * @param {{ extraTool?: "mark" | "crop" }} [options]
   */
  constructor(container, { extraTool } = {}) {
    super();
    this.#canMark = extraTool === "mark";
    this.#controls = new Controls(this, extraTool);
    this.#panes = [[null, "Original"], ...Object.entries(backbones)].map(([backbone, title]) => {
      const pane = new Pane(backbone, title, () => this.enlarge(pane));
      listenToGestures(this, pane);
      return pane;
    });
    this.stage = el(
      "div",
      { className: "cf-viewer-stage", tabIndex: 0, role: "application", ariaLabel: "CT viewer" },
      this.#panes.map((pane) => pane.element),
    );
    this.stage.onfocus = this.stage.onblur = this.#redraw;
    this.element = el(
      "div",
      { className: "cf-viewer", onkeydown: (event) => this.handleKey(event) },
      [this.#controls.top, this.stage, this.#controls.bottom],
    );
    container.append(this.element);
    new ResizeObserver(this.#redraw).observe(this.stage);
  }

  get count() {
    return this.#stack?.count ?? 1;
  }

  get isPlaying() {
    return this.#cine !== null;
  }

  /** The window in use, `{ level, width }`. */
  get window() {
    return this.#window ?? this.#pixels?.window;
  }

  /** What the overlays are drawn at: 0 while they are off. */
  get shownOpacity() {
    return this.showsOverlay ? this.opacity : 0;
  }

  /** `{ slice, x, y }` or null, in shares of the image as uploaded: before any crop. */
  get mark() {
    return this.#mark;
  }

  set mark(mark) {
    this.#mark = mark;
    this.#redraw();
  }

  /** `{ left, top, right, bottom }` or null. */
  get crop() {
    return this.#crop;
  }

  set crop(crop) {
    this.#crop = crop;
    this.#redraw();
  }

  /** Starts afresh on another scan. The caller closes the stack that it no longer needs. */
  show(stack, index = 0) {
    this.#stack?.removeEventListener("change", this.#redraw);
    this.#stack = stack;
    stack.addEventListener("change", this.#redraw);
    this.stopCine();
    // An overlay that is off would make the next scan look clear.
    this.showsOverlay = true;
    this.opacity ||= opacity;
    if (this.tool === "scroll" && stack.count === 1) this.tool = "window";
    this.#pixels = this.#mark = this.#crop = this.#enlarged = this.index = null;
    this.reset();
    this.goTo(index);
  }

  goTo(index) {
    index = clamp(index, 0, this.count - 1);
    if (index === this.index || !this.#stack) return;
    this.index = index;
    this.#stack.focusOn(index);
    this.#redraw();
    this.dispatchEvent(new Event("slice"));
  }

  focus(options) {
    this.stage.focus({ preventScroll: true, ...options });
  }

  handleKey(event) {
    return handleKey(this, event);
  }

  setTool(tool) {
    this.tool = tool;
    this.#redraw();
  }

  /** By screen pixels of drag: right widens, down darkens. */
  nudgeWindow(right, down) {
    if (!this.window) return;
    const { level, width } = this.window;
    const step = Math.max(width, 50) / 400;
    this.#window = { level: level + down * step, width: Math.max(width + 2 * right * step, 1) };
    this.#redraw();
  }

  usePreset(name) {
    if (this.#pixels?.isHounsfield) this.#window = presets[name];
    this.#redraw();
  }

  /** The `anchor` stays where it is on screen. */
  zoomBy(factor, anchor = this.#centre) {
    const zoom = clamp(this.zoom * factor, 1, MAX_ZOOM);
    const pull = 1 - this.zoom / zoom;
    this.zoom = zoom;
    if (zoom === 1) this.panBy(0.5 - this.#centre.x, 0.5 - this.#centre.y);
    else this.panBy((anchor.x - this.#centre.x) * pull, (anchor.y - this.#centre.y) * pull);
  }

  panBy(x, y) {
    this.#centre = { x: clamp(this.#centre.x + x, 0, 1), y: clamp(this.#centre.y + y, 0, 1) };
    this.#redraw();
  }

  reset() {
    this.#window = null;
    this.zoomBy(1 / MAX_ZOOM);
  }

  toggleOverlay() {
    this.showsOverlay = !this.showsOverlay;
    this.#redraw();
  }

  setOpacity(share) {
    this.opacity = clamp(Math.round(100 * share) / 100, 0, 1);
    this.showsOverlay = true;
    this.#redraw();
  }

  toggleCine() {
    const advance = () => {
      const { pixels } = this.#stack.at(this.index);
      if (pixels.value || pixels.error) this.goTo((this.index + 1) % this.count);
    };
    if (this.isPlaying || this.count === 1) return this.stopCine();
    this.#cine = setInterval(advance, CINE_MS);
    this.#redraw();
  }

  stopCine() {
    clearInterval(this.#cine);
    this.#cine = null;
    this.#redraw();
  }

  /** Shows this pane alone, or all of them again. */
  enlarge(pane) {
    this.#enlarged = this.#enlarged || !this.#stack?.hasMaps ? null : pane;
    this.#redraw();
  }

  /** Shows the value at a point of the image. */
  probe(point) {
    this.#pointer = point;
    this.#redraw();
  }

  /** The user's change to "mark" or "crop". */
  edit(name, value) {
    if (!this.editable || !this.#onShow) return;
    this[name] = value;
    this.dispatchEvent(new Event(name));
  }

  markAt(point) {
    if (this.#onShow) this.edit("mark", this.#markOn(point));
  }

  /** Marks the centre of the view, or removes a mark that is there. */
  markCentre() {
    if (!this.#canMark || !this.#onShow) return;
    const mark = this.#markOn(this.#centre);
    const isThere = Object.keys(mark).every((key) => mark[key] === this.#mark?.[key]);
    this.edit("mark", isThere ? null : mark);
  }

  /** The pixels of this slice, once they are here. */
  get #onShow() {
    return this.#stack?.at(this.index).pixels.value;
  }

  #markOn(point) {
    return { slice: this.index, ...outward(this.#onShow.kept, point) };
  }

  #redraw = () => {
    this.#painting ??= requestAnimationFrame(() => {
      this.#painting = null;
      if (this.#stack) this.#paint();
    });
  };

  #paint() {
    const { hasMaps, oriented } = this.#stack;
    const { pixels, maps } = this.#stack.at(this.index);
    this.#pixels = pixels.value ?? this.#pixels;
    const shown = this.#panes.filter((pane) =>
      this.#enlarged ? pane === this.#enlarged : hasMaps || !pane.backbone,
    );
    for (const pane of this.#panes) {
      pane.element.hidden = !shown.includes(pane);
      pane.enlarge.hidden = !hasMaps;
      pane.enlarge.ariaPressed = pane === this.#enlarged;
    }
    Object.assign(this.element.dataset, {
      panes: shown.length,
      tool: this.tool,
      oriented,
      slice: pixels.value ? this.index : "",
      maps: Boolean(pixels.value && maps.value),
    });
    const isInUse = ({ level, width }) =>
      level === this.window?.level && width === this.window.width;
    this.#controls.update({
      hasMaps,
      isHounsfield: this.#pixels?.isHounsfield,
      preset: Object.keys(presets).find((name) => isInUse(presets[name])),
    });
    const scene = this.#scene(pixels, maps);
    for (const pane of shown) pane.paint(scene);
  }

  #scene({ value: pixels, error }, maps) {
    // Never the previous slice under this one's number.
    if (!pixels) return { message: error?.message ?? "Loading…" };
    const aims = this.#canMark && this.editable && this.stage.matches(":focus-visible");
    return {
      grey: this.#grey.draw(pixels, this.window),
      aspect: pixels.aspect,
      kept: pixels.kept,
      zoom: this.zoom,
      centre: this.#centre,
      maps: this.showsOverlay ? maps.value : null,
      opacity: this.opacity,
      mark: this.#mark?.slice === this.index ? this.#mark : null,
      crop: this.#crop,
      aim: aims ? this.#centre : null,
      readout: readout(pixels, this.window, this.#pointer),
      zoomText: this.zoom > 1 ? `${this.zoom.toFixed(1)}×` : "",
      mapState: mapState(maps, this.shownOpacity > 0),
    };
  }
}

function readout({ rows, columns, values, isHounsfield }, { level, width }, point) {
  const window = `W ${Math.round(width)}  L ${Math.round(level)}`;
  const isOnImage = point && [point.x, point.y].every((share) => share >= 0 && share < 1);
  if (!isOnImage || !isHounsfield) return window;
  const value = values[Math.floor(point.y * rows) * columns + Math.floor(point.x * columns)];
  return `${window}  ·  ${value} HU`;
}

// A pane without colour must not pass for a clear lung when it only lacks its map.
function mapState({ value, error }, isVisible) {
  if (error) return "The map did not load";
  if (!value) return "No map yet";
  if (!Object.keys(value).length) return "Not scored";
  return isVisible ? "" : "Overlay off";
}
