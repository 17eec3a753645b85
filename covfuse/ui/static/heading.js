// The heading, which is on every tab: it has the theme and the account, and sets the tabs going.

import { request } from "./http.js";
import { followAddress } from "./tabs.js";

const THEME = "covfuse theme";

/** Gradio follows the system's theme. A choice made here outlasts a reload. */
function offerThemes(button) {
  const { classList } = document.body;
  button.onclick = () => localStorage.setItem(THEME, classList.toggle("dark") ? "dark" : "light");
  const chosen = localStorage.getItem(THEME);
  if (chosen) classList.toggle("dark", chosen === "dark");
}

/** Someone else may sign in from another tab, so it asks again whenever this one comes back. */
function showAccount(node) {
  async function ask() {
    try {
      const { name } = await (await request("account")).json();
      node.textContent = `Signed in as ${name}`;
    } catch (error) {
      if (error.status === 401) node.textContent = "Signed out";
    }
  }
  addEventListener("focus", ask);
  document.addEventListener("visibilitychange", ask);
  ask();
}

export function mount(element) {
  followAddress();
  offerThemes(element.querySelector("#theme"));
  const account = element.querySelector("#account");
  if (account) showAccount(account);
}
