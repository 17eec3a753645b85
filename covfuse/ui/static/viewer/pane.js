// One picture of the viewer: the slice, perhaps a map over it, and the text in its corners.

import { el } from "../dom.js";
import { icon } from "./icons.js";
import { inward } from "./kept.js";
import { MapLayer } from "./layers.js";

const ANNOTATION = "#4fd8ff";

export class Pane {
  canvas = el("canvas", { role: "img" });
  #map = new MapLayer();
  #message = el("p", { className: "cf-pane-message" });
  #readout = el("span", { className: "cf-pane-readout" });
  #state = el("span", { className: "cf-pane-state" });
  #box = { left: 0, top: 0, width: 1, height: 1 };

  /** `backbone` is null for the slice alone. */
  constructor(backbone, title, onEnlarge) {
    this.backbone = backbone;
    this.canvas.ariaLabel = backbone ? `The slice with the Grad-CAM of ${title}` : "The slice";
    const label = `Show only ${title}`;
    this.enlarge = el(
      "button",
      { className: "cf-pane-enlarge", title: label, ariaLabel: label, onclick: onEnlarge },
      icon("enlarge"),
    );
    this.element = el(
      "figure",
      {
        className: "cf-pane",
        hidden: backbone !== null,
        dataset: { pane: backbone ?? "original" },
      },
      this.canvas,
      el("figcaption", {}, title),
      el("span", { className: "cf-pane-side right", title: "The patient's right" }, "R"),
      el("span", { className: "cf-pane-side left", title: "The patient's left" }, "L"),
      [this.#readout, this.#state, this.#message, this.enlarge],
    );
  }

  /** Where a pointer is, as shares of the image's width and height. */
  pointAt({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const box = this.#box;
    return {
      x: (clientX - left - box.left) / box.width,
      y: (clientY - top - box.top) / box.height,
    };
  }

  paint(scene) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width) return;
    const context = this.#clearedContext(width, height);
    this.#message.textContent = scene.message;
    this.#readout.textContent = this.backbone ? "" : scene.readout;
    this.#state.textContent = this.backbone ? scene.mapState : scene.zoomText;
    if (!scene.grey) return;

    const shown = Math.min(width, height * scene.aspect) * scene.zoom;
    const box = { left: 0, top: 0, width: shown, height: shown / scene.aspect };
    box.left = width / 2 - scene.centre.x * box.width;
    box.top = height / 2 - scene.centre.y * box.height;
    this.#box = box;
    const place = (picture, { left, top, right, bottom }) => {
      const [from, to] = [
        { x: left, y: top },
        { x: right, y: bottom },
      ].map((at) => inward(scene.kept, at));
      const size = [(to.x - from.x) * box.width, (to.y - from.y) * box.height];
      context.drawImage(picture, ...this.#onCanvas(from), ...size);
    };
    // Shrinking by more than half skips pixels unless the slower filter is on.
    context.imageSmoothingQuality = scene.grey.width > 2 * shown ? "medium" : "low";
    place(scene.grey, scene.kept);
    const map = scene.maps?.[this.backbone];
    if (map) {
      context.globalAlpha = scene.opacity;
      place(this.#map.draw(map), map.kept);
      context.globalAlpha = 1;
    }
    this.#annotate(context, scene);
  }

  #clearedContext(width, height) {
    const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (this.canvas.width !== size[0] || this.canvas.height !== size[1]) {
      [this.canvas.width, this.canvas.height] = size;
    }
    const context = this.canvas.getContext("2d", { alpha: false });
    context.setTransform(size[0] / width, 0, 0, size[1] / height, 0, 0);
    context.fillStyle = "black";
    context.fillRect(0, 0, width, height);
    return context;
  }

  /** @returns {[number, number]} */
  #onCanvas({ x, y }) {
    const box = this.#box;
    return [box.left + x * box.width, box.top + y * box.height];
  }

  #annotate(context, { crop, mark, kept, aim }) {
    const box = this.#box;
    const outline = new Path2D();
    if (crop) {
      const width = (crop.right - crop.left) * box.width;
      const height = (crop.bottom - crop.top) * box.height;
      outline.rect(...this.#onCanvas({ x: crop.left, y: crop.top }), width, height);
      const outside = new Path2D(outline);
      outside.rect(box.left, box.top, box.width, box.height);
      context.fillStyle = "rgb(0 0 0 / 65%)";
      context.fill(outside, "evenodd");
    }
    if (mark) {
      const ring = new Path2D();
      ring.arc(...this.#onCanvas(inward(kept, mark)), 12, 0, 2 * Math.PI);
      outline.addPath(ring);
    }
    if (aim) outline.addPath(new Path2D(`M${this.#onCanvas(aim)} m-7,0 h14 m-7,-7 v14`));
    for (const [strokeStyle, lineWidth] of [
      ["black", 4],
      [ANNOTATION, 2],
    ]) {
      Object.assign(context, { strokeStyle, lineWidth }).stroke(outline);
    }
  }
}
