// The little that the page shows besides particles: a notice, a passing line, and a dock that fades.

import { linkRefusal } from "./refusals.js";

/** @import { Status } from "../sparkcast.js" */

/** In milliseconds. A link that comes back within the first is not mentioned. */
const TROUBLE_GRACE = 1500;
const TOAST_SHOWN = 4000;
const DOCK_SHOWN = 3000;

/** @param {string} selector */
export function pagePart(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

export class Chrome {
  #toastTimer = 0;
  #troubleTimer = 0;
  #dockTimer = 0;
  #wasLive = false;
  #isDockHeld = false;

  /** For when there is nothing to see. No title takes it away. @param {string} title @param {string[]} lines */
  notice(title = "", ...lines) {
    pagePart("#notice").hidden = !title;
    pagePart("#notice h1").textContent = title;
    pagePart("#notice p").textContent = lines.map(asSentence).join("\n");
  }

  /** No text takes it away. @param {string} text */
  toast(text = "", isPassing = true) {
    clearTimeout(this.#toastTimer);
    if (text) pagePart("#toast").textContent = text[0].toUpperCase() + text.slice(1);
    pagePart("#toast").classList.toggle("shown", !!text);
    if (text && isPassing) this.#toastTimer = setTimeout(() => this.toast(), TOAST_SHOWN);
  }

  /** @param {Status} status @param {boolean} hasToken */
  showStatus({ state, reason = "", outdated }, hasToken) {
    if (state === "lost") {
      const show = this.#wasLive
        ? () => this.toast("Reconnecting…", false)
        : () => this.notice("Waiting for the server", reason, "This page keeps trying");
      this.#troubleTimer ||= setTimeout(show, TROUBLE_GRACE);
      return;
    }
    clearTimeout(this.#troubleTimer);
    this.#troubleTimer = 0;
    this.#wasLive ||= state === "live";
    this.toast();
    if (outdated) this.toast("Updating…", false);
    else if (state === "refused" && hasToken)
      this.notice("This link does not open the scene", linkRefusal(reason), "Ask for a new one");
    else if (state === "refused") this.notice("This scene is private", "Ask its host for a link");
    else if (state === "failed") this.notice("No graphics", reason);
    else this.notice();
  }

  /** Shows the dock and the cursor for a moment, or for as long as they are held. */
  wake(isHeld = this.#isDockHeld) {
    const show = (/** @type {boolean} */ isShown) => {
      pagePart("#dock").classList.toggle("shown", isShown && this.#wasLive);
      document.documentElement.classList.toggle("idle", !isShown);
    };
    this.#isDockHeld = isHeld;
    show(true);
    clearTimeout(this.#dockTimer);
    if (!isHeld) this.#dockTimer = setTimeout(() => show(false), DOCK_SHOWN);
  }
}

/** @param {string} text */
function asSentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[\w)]$/.test(text) ? "." : "");
}
