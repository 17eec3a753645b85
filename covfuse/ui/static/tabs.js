// Opens the tab that the address names: `#about`, or `#review/...`.

function openNamedTab() {
  const id = location.hash.slice(1).split("/")[0];
  /** @type {HTMLElement} */
  const tab = document.querySelector(`[role=tab][data-tab-id="${CSS.escape(id)}"]`);
  tab?.click();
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
  addEventListener("hashchange", openNamedTab);
  // Gradio may draw the tabs after the heading.
  const whenDrawn = () =>
    document.querySelector("[role=tab]") ? openNamedTab() : requestAnimationFrame(whenDrawn);
  whenDrawn();
}
