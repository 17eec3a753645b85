// Turns what was dropped on the page into files.

/** With the folders that it was dropped or picked in. */
export const pathOf = (file) => file.relativePath || file.webkitRelativePath || file.name;

const called = (target, method) =>
  new Promise((resolve, reject) => target[method](resolve, reject));

async function walk(entry) {
  if (entry.isFile) {
    return [Object.assign(await called(entry, "file"), { relativePath: entry.fullPath.slice(1) })];
  }
  const reader = entry.createReader();
  const children = [];
  // A folder is listed a hundred entries at a time.
  for (;;) {
    const batch = await called(reader, "readEntries");
    if (!batch.length) break;
    children.push(...batch);
  }
  return (await Promise.all(children.map(walk))).flat();
}

/** Every file, those inside folders too. Call it during the drop event. */
export async function droppedFiles(dataTransfer) {
  const found = [...dataTransfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? walk(entry) : [item.getAsFile()];
    });
  try {
    return (await Promise.all(found)).flat();
  } catch {
    throw new Error("The browser could not read what was dropped. Use the buttons instead.");
  }
}
