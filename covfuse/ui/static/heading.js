// The heading, which is on every tab: it switches the theme and sets the tabs going.

import { followAddress } from "./tabs.js";

const THEME = "covfuse theme";

/** Gradio follows the system's theme. A choice made here outlasts a reload. */
function offerThemes(button) {
  const { classList } = document.body;
  button.onclick = () => localStorage.setItem(THEME, classList.toggle("dark") ? "dark" : "light");
  const chosen = localStorage.getItem(THEME);
  if (chosen) classList.toggle("dark", chosen === "dark");
}

export function mount(element) {
  followAddress();
  offerThemes(element.querySelector("#theme"));
}
