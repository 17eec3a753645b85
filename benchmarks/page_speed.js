// Runs in the page before its own scripts, and notes when things happen, by the wall clock.

/** @type {Record<string, number>} */
const moments = {};

const send = XMLHttpRequest.prototype.send;
XMLHttpRequest.prototype.send = function (body) {
  for (const name of Object.keys(moments)) delete moments[name];
  moments.picked = Date.now();
  this.upload.addEventListener("load", () => (moments.uploaded = Date.now()));
  send.call(this, body);
};

// The viewer sets these as it draws. A task queued then runs once that frame is painted.
new MutationObserver(() => {
  /** @type {HTMLElement} */
  const viewer = document.querySelector("#scan-viewer .cf-viewer");
  const drawn = viewer?.dataset;
  if (!moments.picked || !drawn?.slice) return;
  const isFinal = drawn.maps === "true" && document.querySelector("#verdict[data-verdict]");
  setTimeout(() => {
    moments.firstSlice ??= Date.now();
    if (isFinal) moments.overlay ??= Date.now();
  });
}).observe(document, { subtree: true, attributeFilter: ["data-maps"] });

/** Steps through a series as fast as it is drawn. Resolves to each step's milliseconds. */
async function scrollThrough(count) {
  const stage = document.querySelector("#scan-viewer .cf-viewer-stage");
  const drawn = stage.parentElement.dataset;
  const steps = [];
  for (let index = 0; index < count; index++) {
    const started = performance.now();
    const key = index ? "ArrowDown" : "Home";
    stage.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    do await new Promise(requestAnimationFrame);
    while (drawn.slice !== String(index) || drawn.maps !== "true");
    steps.push(performance.now() - started);
  }
  return steps;
}

/** Sorts the worklist by a column. Resolves to the milliseconds until that is painted. */
async function sortBy(column) {
  const started = performance.now();
  /** @type {NodeListOf<HTMLElement>} */
  const headers = document.querySelectorAll("#worklist [role=columnheader] button");
  headers[column].click();
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - started;
}

Object.assign(window, { moments, scrollThrough, sortBy });
