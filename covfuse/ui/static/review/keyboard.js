// Decides what each key does while a read is entered. A key goes to the field that it was meant
// for or to none: where that is in doubt, keys are ignored and the page says so.

import { el } from "../dom.js";

const TEXT_FIELD = "textarea, input[type=text]";
const HELD_KEYS = ["Enter", "Escape", "Tab", "Backspace", "Delete"];
const VIEWER_KEY = /^(Arrow|Page|Home$|End$)/;
const NUMBER_KEY = /^([\d.,%]|Arrow(Left|Right)|Home|End|Backspace|Delete)$/;
/** X is the viewer's key for the mark. */
const ANSWER_KEY = /[\dx]/;
const GO_ON = "Press Esc to go on.";
const TOO_SOON = "Keys typed while the page was changing were not used.";

const isShortcut = (event) => event.metaKey || (event.ctrlKey && !event.altKey);
const isCharacter = (event) => [...event.key].length === 1 && !isShortcut(event);

/**
 * @typedef {object} KeyedForm
 * @property {(key: string, target: Element) => string | null} enter Returns why the key is unfit.
 * @property {(target: Element) => boolean} advanceFrom Returns whether a next field took the focus.
 * @property {Element} [lettered] The field whose answers are letters.
 * @property {Element} [number] The field in which a number is typed.
 *
 * @typedef {object} KeyedPage
 * @property {import("../viewer/viewer.js").Viewer} viewer
 * @property {KeyedForm | null} form
 * @property {import("./parts.js").Actions} actions
 * @property {() => void} submit
 */

export class Keyboard {
  notice = el("p", { className: "cf-notice rv-key-notice", role: "status", hidden: true });
  #root;
  #page;
  #commands;
  /** Typed while a request was under way. */
  #held = [];
  /** @type {{ keys: "digits" | "all", why: string } | null} */
  #ignoring = null;
  #hasAdvanced = false;
  #isForwarding = false;

  /**
   * @param {HTMLElement} root
   * @param {KeyedPage} page
   * @param {Record<string, (keyboard: Keyboard) => void>} commands By lower-case key.
   * @param {AbortSignal} signal
   */
  constructor(root, page, commands, signal) {
    this.#root = root;
    this.#page = page;
    this.#commands = commands;
    const onKey = (event) => {
      if (this.#isForwarding || event.isComposing || !event.key || !this.#hasFocus) return;
      if (this.#take(event)) event.preventDefault();
    };
    document.addEventListener("keydown", onKey, { signal, capture: true });
    root.addEventListener("pointerdown", () => this.#reset());
    // A choice made with the mouse moves on as its key does. On a phone that would raise a keypad.
    root.addEventListener("change", ({ target }) => {
      const isChoice = target instanceof Element && target.matches("form :is(input, select)");
      if (isChoice && !target.matches(TEXT_FIELD) && matchMedia("(pointer: fine)").matches) {
        this.#advanceFrom(target);
      }
    });
  }

  /** Until a command, a click, Tab or Esc. Enter still works. */
  ignoreDigits(why) {
    this.#ignoring ??= { keys: "digits", why };
  }

  /** Ignores all typing until Esc or a click, since the keys that follow would be out of step. */
  halt(why) {
    this.#ignoring = { keys: "all", why };
    this.#say(`${why} ${GO_ON}`);
  }

  /**
   * Call when a request has ended, to deal with the keys that were typed meanwhile.
   * @param {"same case" | "another case" | "failed"} outcome
   */
  resume(outcome) {
    const held = this.#held.splice(0);
    // A second Enter must not lock a read that nobody has seen.
    while (["Enter", "Escape"].includes(held[0]?.key)) held.shift();
    this.#reset();
    for (const event of held) {
      const isSafe = outcome === "same case" || (outcome !== "failed" && this.#onlyLooks(event));
      if (!isSafe || !this.#hasFocus || !this.#retype(event)) return this.halt(TOO_SOON);
    }
  }

  /** Whether a key changes nothing but what is on show. */
  #onlyLooks(event) {
    const name = event.key.toLowerCase();
    if (Object.hasOwn(this.#commands, name)) return "<>?".includes(name);
    return isCharacter(event) && !ANSWER_KEY.test(name);
  }

  get #hasFocus() {
    const target = document.activeElement;
    return (
      (target === document.body || this.#root.contains(target)) && this.#root.checkVisibility()
    );
  }

  /** Returns whether the key was dealt with. If not, the browser does what it does with it. */
  #take(event) {
    const { key } = event;
    const target = document.activeElement;
    const isTyping = isCharacter(event) || HELD_KEYS.includes(key);
    if (isTyping && this.#page.actions.isBusy) {
      if (!event.repeat) this.#held.push(event);
      return key !== "Tab";
    }
    // Tab after a field that moved on by itself would skip the next one.
    if (key === "Tab" && this.#hasAdvanced && !event.shiftKey) {
      this.#hasAdvanced = false;
      return true;
    }
    if (isTyping) this.#hasAdvanced = false;
    if (key === "Escape" || key === "Tab") {
      this.#reset();
      if (key === "Escape") this.#page.viewer.focus();
      return key === "Escape" && !target.closest("details");
    }
    if (isTyping && this.#ignoring?.keys === "all") return true;
    if (key === "Enter") {
      if (!isShortcut(event) && target.matches("textarea, button, a, summary")) return false;
      if (!event.repeat) this.#page.submit();
      return true;
    }
    if (isShortcut(event)) return false;
    const { form } = this.#page;
    if (target.matches(TEXT_FIELD) && target !== form?.number) return false;
    if (/^\d$/.test(key) && (this.#ignoring || !form)) {
      this.#say(`${this.#ignoring?.why ?? "No read is due."} The digits were not used.`);
      return true;
    }
    if (target === form?.number && NUMBER_KEY.test(key)) return false;
    if (/^\d$/.test(key) || (target === form?.lettered && isTyping && key !== " ")) {
      if (!event.repeat) this.#enter(key, target);
      return true;
    }
    return this.#command(event) || this.#forward(event, target);
  }

  #enter(key, target) {
    const unfit = this.#page.form.enter(key, target);
    if (unfit) this.halt(unfit);
    else this.#advanceFrom(target);
  }

  #advanceFrom(target) {
    this.#reset();
    this.#hasAdvanced = this.#page.form?.advanceFrom(target) ?? false;
    if (!this.#hasAdvanced) this.ignoreDigits("To change CO-RADS, press Esc first.");
  }

  #command(event) {
    const name = event.key.toLowerCase();
    if (!Object.hasOwn(this.#commands, name) || event.altKey !== event.ctrlKey) return false;
    this.#reset();
    if (!event.repeat) this.#commands[name](this);
    return true;
  }

  /** The viewer's keys work from anywhere in the form, where arrows would change an answer. */
  #forward(event, target) {
    const { key, shiftKey, altKey } = event;
    const isLetter = /^\p{L}$/u.test(key);
    const isOwnKey = target.closest(".cf-viewer, .rv-worklist") && !isLetter;
    const isPressed = key === " " && target.matches("button, summary, select, [type=radio]");
    if (isOwnKey || isPressed || !(isCharacter(event) || VIEWER_KEY.test(key))) return false;
    const copy = new KeyboardEvent("keydown", {
      key,
      shiftKey,
      altKey,
      bubbles: true,
      cancelable: true,
    });
    this.#isForwarding = true;
    this.#page.viewer.stage.dispatchEvent(copy);
    this.#isForwarding = false;
    // Probably the start of a note, whose other letters would be commands.
    if (isLetter && !altKey && !copy.defaultPrevented) {
      this.halt(`${key.toUpperCase()} does nothing here.`);
    }
    return copy.defaultPrevented || target.matches("input, select");
  }

  /** Does for a held key what the browser would have done. Returns whether it could. */
  #retype(event) {
    if (this.#take(event)) return true;
    const field = document.activeElement;
    const isField = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
    const text = event.key === "Enter" ? "\n" : isCharacter(event) && event.key;
    if (!isField || !field.matches(TEXT_FIELD) || !text) return false;
    field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
    return field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  #reset() {
    this.#ignoring = null;
    this.#hasAdvanced = false;
    this.#say("");
  }

  #say(text) {
    this.notice.hidden = !text;
    this.notice.textContent = text;
  }
}
