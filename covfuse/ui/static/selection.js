// Hands scans that were selected in the worklist over to the review tab.

import { remembered } from "./remembered.js";

const offered = remembered("selection");

/** @param {{ numbers: number[], headers: Record<string, string> }} selection */
export function offerSelection(selection) {
  offered.value = selection;
  // By way of another address, so that a second selection is news to the review tab too.
  location.hash = "review";
  location.hash = "review/selection";
}

/** @returns {{ numbers: number[], headers: Record<string, string> } | null} */
export const offeredSelection = () => offered.value;
