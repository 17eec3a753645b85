// Buttons for a mark on the image. The viewer shows one mark at a time.

import { button, hint } from "./parts.js";

export function showMark(viewer, mark) {
  viewer.mark = mark;
  viewer.goTo(mark.slice);
}

/** Null where there is no mark. */
export const markButton = (label, viewer, mark, props = {}) =>
  mark && button(label, () => showMark(viewer, mark), { kind: "small", ...props });

/** For a form that the mark is part of. */
export const markControls = (viewer, mark, onRemove) =>
  mark
    ? [
        markButton(`Marked on slice ${mark.slice + 1}`, viewer, mark),
        button("Remove the mark", onRemove, { kind: "small" }),
      ]
    : hint("To mark a finding, choose the viewer's Mark tool and click on the image.");
