// What a browser tab keeps across a reload. It goes when the tab is closed.

/** @param {...unknown} nameParts */
export function remembered(...nameParts) {
  const name = JSON.stringify(["review", ...nameParts]);
  return {
    get: () => JSON.parse(sessionStorage.getItem(name)),
    set: (value) => sessionStorage.setItem(name, JSON.stringify(value)),
    clear: () => sessionStorage.removeItem(name),
  };
}
