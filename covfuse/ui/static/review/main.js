// The review tab. The address after # says which page it shows, and holds the link's key.

import { el, replace, stylesheet } from "../dom.js";
import { offeredSelection } from "../selection.js";
import { leadPage } from "./lead/page.js";
import { button, card } from "./parts.js";
import { readerPage } from "./reader/page.js";
import { setupPage } from "./setup/page.js";

const STYLES = [
  "review.css",
  "choice.css",
  "setup/setup.css",
  "reader/reader.css",
  "lead/lead.css",
];
const PAGES = { lead: leadPage, read: readerPage };

export async function mount(element, settings) {
  await Promise.all(STYLES.map((path) => stylesheet(new URL(path, import.meta.url))));
  const root = el("div", { className: "rv" });
  element.append(root);
  if (settings.unavailable) {
    replace(root, card("No review sessions here", el("p", {}, settings.unavailable)));
    return;
  }

  let leaving = null;
  async function show() {
    const [tab, role, key = "", ...rest] = location.hash.slice(1).split("/");
    if (leaving && tab && tab !== "review") return;
    leaving?.abort();
    leaving = new AbortController();
    const { signal } = leaving;
    const hadFocus = root.contains(document.activeElement);
    const page = el(
      "div",
      { className: "rv-page" },
      el("p", { className: "cf-muted" }, "Loading…"),
    );
    replace(root, page);
    const ticket = role === "making" ? key : null;
    const selection = role === "selection" ? offeredSelection() : null;
    try {
      if (Object.hasOwn(PAGES, role)) await PAGES[role](page, key, rest, signal);
      else setupPage(page, settings, { ticket, selection }, signal);
    } catch (error) {
      replace(page, failure(error, show));
    }
    if (hadFocus && !root.contains(document.activeElement)) {
      page.querySelector("[aria-current=page], h2[tabindex]")?.focus({ preventScroll: true });
    }
  }
  addEventListener("hashchange", show);
  show();
}

const failure = (error, retry) =>
  card(
    "The session did not open",
    el("p", { className: "cf-error", role: "alert" }, error.message),
    el(
      "div",
      { className: "cf-row" },
      button("Try again", retry),
      el("a", { className: "cf-button", href: "#review" }, "Make a new session"),
    ),
  );
