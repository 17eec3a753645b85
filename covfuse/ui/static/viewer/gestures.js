// Mouse and touch on a pane, as on a PACS workstation.

import { clamp } from "../dom.js";

const WHEEL_PX_PER_SLICE = 40;
const DRAG_PX_PER_SLICE = 6;
const SIDEWAYS_PX = 12;
const SMALLEST_CROP = 0.02;

const inside = ({ x, y }) => ({ x: clamp(x, 0, 1), y: clamp(y, 0, 1) });

/** Each starts a drag at a pointer event, and returns what to do as the pointer moves. */
const DRAGS = {
  window: (viewer, _pane, start) => {
    // A finger that goes up or down is scrolling the page, and the browser is about to take it.
    let isMeant = start.pointerType !== "touch";
    return (event, last) => {
      const [across, down] = [event.clientX - start.clientX, event.clientY - start.clientY];
      isMeant ||= Math.abs(across) > Math.max(SIDEWAYS_PX, Math.abs(down));
      if (isMeant) viewer.nudgeWindow(event.clientX - last.clientX, event.clientY - last.clientY);
    };
  },
  pan: (viewer, pane) => (event, last) => {
    const [to, from] = [pane.pointAt(event), pane.pointAt(last)];
    viewer.panBy(from.x - to.x, from.y - to.y);
  },
  zoom: (viewer, pane, start) => {
    const anchor = pane.pointAt(start);
    return (event, last) => viewer.zoomBy(1.01 ** (last.clientY - event.clientY), anchor);
  },
  scroll: (viewer, _pane, start) => {
    const first = viewer.index;
    return (event) =>
      viewer.goTo(first + Math.round((event.clientY - start.clientY) / DRAG_PX_PER_SLICE));
  },
  mark: (viewer, pane, start) => {
    const place = (event) => viewer.markAt(inside(pane.pointAt(event)));
    place(start);
    return place;
  },
  crop: (viewer, pane, start) => {
    const from = inside(pane.pointAt(start));
    return (event) => {
      const to = inside(pane.pointAt(event));
      const [left, right] = [from.x, to.x].sort((a, b) => a - b);
      const [top, bottom] = [from.y, to.y].sort((a, b) => a - b);
      if (Math.min(right - left, bottom - top) < SMALLEST_CROP) return;
      viewer.edit("crop", { left, top, right, bottom });
    };
  },
};

function dragKind(viewer, { button, shiftKey }) {
  if (button === 2) return "zoom";
  return button === 1 || shiftKey ? "pan" : viewer.tool;
}

function pinch(viewer, pane, event, last, other) {
  const span = ({ clientX, clientY }) =>
    Math.max(Math.hypot(clientX - other.clientX, clientY - other.clientY), 1);
  viewer.zoomBy(span(event) / span(last), pane.pointAt(other));
}

function listenToPointers(viewer, pane) {
  const { canvas } = pane;
  const pressed = new Map();
  let drag = null;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, event);
    drag = pressed.size === 1 ? DRAGS[dragKind(viewer, event)](viewer, pane, event) : null;
  };
  canvas.onpointermove = (event) => {
    const last = pressed.get(event.pointerId);
    if (!last) return viewer.probe(pane.pointAt(event));
    pressed.set(event.pointerId, event);
    const other = [...pressed.values()].find((pointer) => pointer !== event);
    if (other) pinch(viewer, pane, event, last, other);
    else drag?.(event, last);
  };
  canvas.onlostpointercapture = (event) => pressed.delete(event.pointerId);
  canvas.onpointerleave = () => viewer.probe(null);
  // Keeps the middle button from starting the browser's own scrolling.
  canvas.onmousedown = (event) => {
    event.preventDefault();
    viewer.focus({ focusVisible: false });
  };
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.ondblclick = () => viewer.enlarge(pane);
}

function listenToWheel(viewer, pane) {
  let travelled = 0;
  const onWheel = (event) => {
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && viewer.count === 1) return;
    event.preventDefault();
    const distance = event.deltaMode ? Math.sign(event.deltaY) * WHEEL_PX_PER_SLICE : event.deltaY;
    if (zooms) return viewer.zoomBy(1.005 ** -clamp(distance, -40, 40), pane.pointAt(event));
    // A wheel's notch is one slice, however far the system scrolls for it. A touchpad adds up.
    travelled += distance;
    if (Math.abs(travelled) < WHEEL_PX_PER_SLICE) return;
    viewer.goTo(viewer.index + Math.sign(travelled));
    travelled = 0;
  };
  pane.canvas.addEventListener("wheel", onWheel, { passive: false });
}

export function listenToGestures(viewer, pane) {
  listenToPointers(viewer, pane);
  listenToWheel(viewer, pane);
}
