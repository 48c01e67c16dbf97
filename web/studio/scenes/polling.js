// Keeps a page current by asking again.

import { messageOf } from "../ui/toasts.js";

const PERIOD_MS = 1000;

/**
 * Runs `refresh` every second while the page is in view, and never twice at once.
 * @param {() => Promise<void>} refresh @param {(failure: string) => void} onOutcome With "" after a success.
 * @param {AbortSignal} signal
 * @returns {() => Promise<void>} Runs it as soon as can be.
 */
export function poll(refresh, onOutcome, signal) {
  let last = Promise.resolve();
  let timer = setTimeout(again, PERIOD_MS);

  function again() {
    return (last = last.then(async () => {
      clearTimeout(timer);
      if (signal.aborted) return;
      if (!document.hidden) onOutcome(await refresh().then(() => "", messageOf));
      timer = setTimeout(again, PERIOD_MS);
    }));
  }

  return again;
}
