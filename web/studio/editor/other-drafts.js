// Offers the drafts that the editor does not show: those of other tabs, and those older than the last save.

import { button, iconButton } from "../ui/buttons.js";
import { ask } from "../ui/dialogs.js";
import { h, keyedList } from "../ui/dom.js";
import { discardDrafts } from "./draft-store.js";

/** @import { Draft } from './draft.js' */
/** @import { StoredDraft } from './draft-store.js' */

/** @param {Draft} draft @param {AbortSignal} signal */
export function otherDrafts(draft, signal) {
  const element = h("ul", { class: "other-drafts", "aria-label": "Other unsaved changes" });
  const showRows = keyedList(element, (/** @type {StoredDraft} */ it) => `${it.id} ${it.time}`, row);
  /** The ids of those that are kept, but no longer offered. */
  const dismissed = new Set();

  function show() {
    const others = draft.others().filter(({ id }) => !dismissed.has(id));
    showRows(others);
    element.hidden = !others.length;
  }

  /** @param {StoredDraft} other */
  function row(other) {
    async function discard() {
      if (await ask("Discard those changes?", "This cannot be undone.", { Discard: "danger" })) discardDrafts([other]);
      show();
    }
    function dismiss() {
      dismissed.add(other.id);
      show();
    }
    const when = other.time && new Date(other.time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
    const parts = [
      h("p", {}, `Other unsaved changes${when ? `, from ${when}` : ""}`),
      button("Open", () => draft.switchTo(other), { look: "quiet" }),
      button("Discard", discard, { look: "quiet" }),
      iconButton("close", "Not now", dismiss),
    ];
    return { element: h("li", { class: "banner" }, parts), update() {} };
  }

  addEventListener("storage", show, { signal });
  return { element, show };
}
