// A link to copy, with no way to open it by a stray click.

import { el } from "../../dom.js";
import { button } from "../parts.js";

const SAID_MS = 2000;

export function copyable(label, link) {
  const input = el("input", { type: "text", readOnly: true, value: link, ariaLabel: label });
  input.onfocus = () => input.select();
  const copy = button("Copy", null, { kind: "small", ariaLive: "polite", title: `Copy: ${label}` });
  copy.onclick = () => {
    input.select();
    // navigator.clipboard is missing on a hospital's plain HTTP.
    copy.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl + C";
    setTimeout(() => (copy.textContent = "Copy"), SAID_MS);
  };
  return el("div", { className: "rv-copyable" }, input, copy);
}
