// The ways to hand over a scan: pick, drop, paste, or an example.

import { droppedFiles } from "../files.js";

export function listenForScans(root, { onFiles, onExample, onError }) {
  for (const button of root.querySelectorAll("[data-picks]")) {
    const input = root.querySelector(`#${button.dataset.picks}`);
    button.onclick = () => input.click();
    input.onchange = () => {
      const files = [...input.files];
      // Lets the same file be picked again.
      input.value = "";
      onFiles(files);
    };
    // On a slow line, a file can be picked before this module has arrived.
    if (input.files.length) input.onchange();
  }
  for (const button of root.querySelectorAll("[data-example]")) {
    button.onclick = () => onExample(button.dataset.example);
  }

  // Anywhere on the page will do, while this tab is the one on show.
  const onFileEvent = (type, handle) =>
    document.addEventListener(type, (event) => {
      const transfer = event.dataTransfer ?? event.clipboardData;
      if (!root.offsetParent || !transfer?.types.includes("Files")) return;
      event.preventDefault();
      handle(transfer, event);
    });
  onFileEvent("paste", (transfer) => onFiles([...transfer.files]));
  onFileEvent("dragover", () => root.classList.add("is-dragging"));
  onFileEvent(
    "dragleave",
    (_, event) => event.relatedTarget || root.classList.remove("is-dragging"),
  );
  onFileEvent("drop", (transfer) => {
    root.classList.remove("is-dragging");
    droppedFiles(transfer).then(onFiles, onError);
  });
}
