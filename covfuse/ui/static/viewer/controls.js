// The bars above and below the pictures.

import { el, replace } from "../dom.js";
import { icon } from "./icons.js";
import { HELP, MARK_HELP, ZOOM_STEP } from "./keys.js";
import { colours, legend } from "./settings.js";

const TOOLS = { window: "Window", pan: "Pan", scroll: "Scroll", mark: "Mark", crop: "Crop" };
const PRESETS = { lung: "Lung", mediastinum: "Mediastinum" };

const group = (ariaLabel, ...children) =>
  el("div", { className: "cf-tools", role: "group", ariaLabel }, children);

const iconButton = (name, label, onclick) =>
  el("button", { title: label, ariaLabel: label, onclick }, icon(name));

const byName = (names, make) => Object.fromEntries(names.map((name) => [name, make(name)]));

function colourScale() {
  const place = (evidence) => `${(100 * (evidence - legend.from)) / (1 - legend.from)}%`;
  const stops = [];
  for (let entry = 255; entry >= 255 * legend.from; entry -= 8) {
    stops.unshift(`rgb(${colours.slice(4 * entry, 4 * entry + 3)}) ${place(entry / 255)}`);
  }
  const description = `${legend.title}, on one scale for all slices: dark purple is weak, yellow is strong, and nothing is drawn below ${legend.from}`;
  return el(
    "div",
    { className: "cf-legend", role: "img", ariaLabel: description, title: description },
    el("span", {}, legend.title),
    el(
      "div",
      { style: { background: `linear-gradient(to right, ${stops})` } },
      legend.ticks.map((tick) => el("span", { style: { left: place(tick) } }, String(tick))),
    ),
  );
}

function help(rows) {
  const row = (tag) => (cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el(tag, {}, cell)),
    );
  const table = el("table", {}, row("th")(["", "Mouse", "Keys"]), rows.map(row("td")));
  const label = "Keys and mouse";
  const summary = el("summary", { title: label, ariaLabel: label }, icon("keys"));
  const close = ({ currentTarget }) => (currentTarget.open = false);
  const onkeydown = (event) => event.key === "Escape" && close(event);
  const details = el("details", { className: "cf-viewer-help", onkeydown }, summary, table);
  details.addEventListener("focusout", close);
  return details;
}

export class Controls {
  constructor(viewer, extraTool) {
    this.viewer = viewer;
    this.tools = byName(["window", "pan", "scroll", extraTool].filter(Boolean), (name) =>
      el(
        "button",
        { title: TOOLS[name], ariaLabel: TOOLS[name], onclick: () => viewer.setTool(name) },
        icon(name),
        el("span", {}, TOOLS[name]),
      ),
    );
    this.presets = byName(Object.keys(PRESETS), (name) =>
      el("button", { onclick: () => viewer.usePreset(name) }, PRESETS[name]),
    );
    this.presetGroup = group("Window presets", ...Object.values(this.presets));
    this.overlay = el("button", { onclick: () => viewer.toggleOverlay() }, "Overlay");
    this.opacity = el("input", { type: "range", min: 0, max: 100, step: 5 });
    this.opacity.oninput = () => viewer.setOpacity(this.opacity.value / 100);
    this.maps = el(
      "div",
      { className: "cf-viewer-maps" },
      group("Maps", this.overlay),
      el("label", {}, "Opacity", this.opacity),
      colourScale(),
    );
    this.top = el(
      "div",
      { className: "cf-viewer-bar" },
      group("What dragging does", ...Object.values(this.tools)),
      this.presetGroup,
      group(
        "Zoom",
        iconButton("minus", "Zoom out", () => viewer.zoomBy(1 / ZOOM_STEP)),
        iconButton("plus", "Zoom in", () => viewer.zoomBy(ZOOM_STEP)),
        iconButton("reset", "Reset the view", () => viewer.reset()),
      ),
      help(extraTool === "mark" ? [...HELP, MARK_HELP] : HELP),
      this.maps,
    );

    this.cine = iconButton("play", "Cine", () => viewer.toggleCine());
    this.slider = el("input", { type: "range", min: 1, ariaLabel: "Slice" });
    this.slider.oninput = () => viewer.goTo(this.slider.value - 1);
    this.counter = el("span", { className: "cf-viewer-counter" });
    this.bottom = el("div", { className: "cf-viewer-bar cf-viewer-slices" }, [
      group("Playback", this.cine),
      this.slider,
      this.counter,
    ]);
  }

  update({ hasMaps, isHounsfield, preset }) {
    const { viewer } = this;
    for (const [name, button] of Object.entries(this.tools))
      button.ariaPressed = name === viewer.tool;
    for (const [name, button] of Object.entries(this.presets)) button.ariaPressed = name === preset;
    this.presetGroup.hidden = !isHounsfield;
    this.maps.hidden = !hasMaps;
    this.overlay.ariaPressed = viewer.showsOverlay;
    this.opacity.value = 100 * viewer.opacity;
    this.bottom.hidden = this.tools.scroll.hidden = viewer.count === 1;
    this.slider.max = viewer.count;
    this.slider.value = viewer.index + 1;
    this.counter.textContent = `${viewer.index + 1} / ${viewer.count}`;
    if (this.cine.ariaPressed !== String(viewer.isPlaying)) {
      this.cine.ariaPressed = viewer.isPlaying;
      replace(this.cine, icon(viewer.isPlaying ? "pause" : "play"));
    }
  }
}
