// Reloads the studio when the server has moved on to another version.

import { hasOverflow } from "./editor/draft-store.js";
import { isTokenStored } from "./session.js";

/** In milliseconds. A cache on the way may give the old files again, so a page lasts at least this long. */
const RELOAD_INTERVAL = 5000;

/** A dialog may hold a link that is shown only once. */
function wouldLoseWork() {
  return hasOverflow() || !isTokenStored() || !!document.querySelector("dialog[open]");
}

/** Waits until that loses nothing. @param {AbortSignal} signal Calls it off. */
export function reloadWhenSafe(signal) {
  function attempt() {
    if (signal.aborted) return;
    if (wouldLoseWork()) setTimeout(attempt, RELOAD_INTERVAL);
    else location.reload();
  }
  setTimeout(attempt, RELOAD_INTERVAL - performance.now());
}
