// The page's link to the game's backend.

/** @import { Place, Team } from "../level.js" */
/** @typedef {{places: Partial<Record<Team, Place>>, score: Record<Team, number>}} State */

/**
 * @param {(state: State) => void} onState @param {() => void} onEnd There is no seat, or no longer.
 * @returns {Promise<{team: Team, view: string, token: string, move(place: Place): void}>}
 */
export async function takeSeat(onState, onEnd) {
  const stream = new EventSource("/game/join");
  stream.addEventListener("state", ({ data }) => onState(JSON.parse(data)));
  stream.onerror = () => (stream.close(), onEnd());
  const { key, ...seat } = await new Promise((resolve) => stream.addEventListener("seat", ({ data }) => resolve(JSON.parse(data))));

  /** @type {Place | undefined} */
  let unsent;
  let isSending = false;
  // One request at a time keeps the moves in order, and the last one wins.
  async function move(/** @type {Place} */ place) {
    unsent = place;
    if (isSending) return;
    isSending = true;
    while (unsent) {
      const [x, z] = unsent;
      unsent = undefined;
      await fetch(`/game/move?key=${key}&x=${x}&z=${z}`, { method: "POST" }).catch(console.warn);
    }
    isSending = false;
  }
  return { ...seat, move };
}
