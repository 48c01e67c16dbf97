// What a host may rely on. The rest of a live scene is for the server's own pages, and may change.

/** @import { Events, Sparkcast } from "../sparkcast.js" */

/** @type {(keyof Events)[]} */
export const EVENT_TYPES = ["status", "connected", "frame", "particle", "missed", "audit", "preload"];

/** @param {Sparkcast} live @returns {Sparkcast} */
export function publicFace(live) {
  const { ready, spawn, move, stop, send, preload, renew, on, putSolid, moveSolid, removeSolid, putForce } = live;
  const { setCamera, setLight, setAnchor, toWorld, toScreen, render, checksumAt, destroy } = live;
  return {
    ...{ ready, spawn, move, stop, send, preload, renew, on, putSolid, moveSolid, removeSolid, putForce },
    ...{ setCamera, setLight, setAnchor, toWorld, toScreen, render, checksumAt, destroy },
    get status() {
      return live.status;
    },
    get deviceProblem() {
      return live.deviceProblem;
    },
    get paused() {
      return live.paused;
    },
    set paused(isPaused) {
      live.paused = isPaused;
    },
  };
}
