// What this browser tab keeps over a reload. No other tab sees it.

/** Where the browser refuses storage, as it may in a frame, it is kept until the reload. */
export function remembered(name) {
  const key = `covfuse ${name}`;
  let value = null;
  try {
    value = JSON.parse(sessionStorage.getItem(key));
  } catch {
    // It starts empty.
  }
  return {
    get value() {
      return value;
    },
    set value(next) {
      value = next ?? null;
      try {
        sessionStorage.setItem(key, JSON.stringify(value));
      } catch {
        // This page still has it.
      }
    },
  };
}
