// Opens the tab that the address names, `#about` or `#review/...`, or the one open before a reload.

import { remembered } from "./remembered.js";

const chosen = remembered("tab");

const namedTab = () => location.hash.slice(1).split("/")[0];

function openTab(id) {
  /** @type {HTMLElement} */
  const tab = document.querySelector(`[role=tab][data-tab-id="${CSS.escape(id)}"]`);
  tab?.click();
}

/** Not in the address, where it would take the place of a review link's key. */
function rememberTabs() {
  addEventListener("click", ({ target }) => {
    const id =
      target instanceof Element && target.closest("[role=tab]")?.getAttribute("data-tab-id");
    if (id) chosen.value = { id, hash: location.hash };
  });
}

function firstTab() {
  /** @type {any} */
  const [navigation] = performance.getEntriesByType("navigation");
  const isReturn = navigation?.type !== "navigate" && chosen.value?.hash === location.hash;
  return isReturn ? chosen.value.id : namedTab();
}

/** Gradio's API page rewrites the address, and would drop a review link's key from it. */
function keepHash() {
  const replace = history.replaceState.bind(history);
  history.replaceState = (state, unused, url) =>
    replace(
      state,
      unused,
      Object.assign(new URL(url ?? "", location.href), { hash: location.hash }),
    );
}

export function followAddress() {
  keepHash();
  rememberTabs();
  addEventListener("hashchange", () => openTab(namedTab()));
  // Gradio may draw the tabs after the heading.
  const whenDrawn = () =>
    document.querySelector("[role=tab]") ? openTab(firstTab()) : requestAnimationFrame(whenDrawn);
  whenDrawn();
}
