// The viewer's keys, and the help that lists them.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const ZOOM_STEP = 1.25;

const SERIES_KEYS = {
  PageUp: (viewer) => viewer.goTo(viewer.index - 10),
  PageDown: (viewer) => viewer.goTo(viewer.index + 10),
  Home: (viewer) => viewer.goTo(0),
  End: (viewer) => viewer.goTo(viewer.count - 1),
  " ": (viewer) => viewer.toggleCine(),
};

const KEYS = {
  "+": (viewer) => viewer.zoomBy(ZOOM_STEP),
  "=": (viewer) => viewer.zoomBy(ZOOM_STEP),
  "-": (viewer) => viewer.zoomBy(1 / ZOOM_STEP),
  "[": (viewer) => viewer.setOpacity(viewer.opacity - 0.1),
  "]": (viewer) => viewer.setOpacity(viewer.opacity + 0.1),
  l: (viewer) => viewer.usePreset("lung"),
  m: (viewer) => viewer.usePreset("mediastinum"),
  o: (viewer) => viewer.toggleOverlay(),
  r: (viewer) => viewer.reset(),
  x: (viewer) => viewer.markCentre(),
};

export const HELP = [
  ["Scroll", "Wheel", "Arrows, Page Up, Page Down, Home, End"],
  ["Window and level", "Drag", "Shift + arrows"],
  ["Lung, mediastinum", "", "L, M"],
  ["Zoom", "Ctrl + wheel, right drag, pinch", "+, −"],
  ["Pan", "Middle drag, Shift + drag", "Alt + arrows"],
  ["One picture, or all", "Double click", ""],
  ["Overlay on or off", "", "O"],
  ["Opacity", "", "[, ]"],
  ["Cine", "", "Space"],
  ["Reset", "", "R"],
];
export const MARK_HELP = ["Mark, or remove the mark", "Click", "X, at the centre cross"];

function belongsToTarget({ target, key }) {
  if (target.matches("input[type=range], input[type=radio]")) return key.length > 1 || key === " ";
  if (target.matches("button, summary, input[type=checkbox]")) return key === " ";
  return target.matches("input, textarea, select");
}

/** Returns whether the key was the viewer's. */
export function handleKey(viewer, event) {
  // Windows reports AltGr, which types [ and ] on many keyboards, as Ctrl + Alt.
  const isShortcut = event.metaKey || (event.ctrlKey && !event.getModifierState("AltGraph"));
  if (event.defaultPrevented || isShortcut || belongsToTarget(event)) return false;
  // A single slice has nowhere to scroll to, so those keys are left to the page.
  const scrolls = viewer.count > 1;
  const arrow = (scrolls || event.shiftKey || event.altKey) && ARROWS[event.key];
  const action = (scrolls && SERIES_KEYS[event.key]) || KEYS[event.key.toLowerCase()];
  if (arrow) {
    const [x, y] = arrow;
    if (event.shiftKey) viewer.nudgeWindow(10 * x, 10 * y);
    else if (event.altKey) viewer.panBy((0.02 * x) / viewer.zoom, (0.02 * y) / viewer.zoom);
    else viewer.goTo(viewer.index + x + y);
  } else if (action) {
    action(viewer);
  } else {
    return false;
  }
  event.preventDefault();
  return true;
}
