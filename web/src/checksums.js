// Counts a tick's particles on the GPU, once no event can change it.

import { demand } from "./options.js";

/** @import { Client } from "./client/client.js" */
/** @import { Viewer } from "./viewer.js" */

/** The server gives checksums as far ahead. */
const FARTHEST_CHECKSUM = 2 * 60 * 60;
const POLL_MILLISECONDS = 20;

/** @param {() => unknown} holds @param {AbortSignal} signal Ends the wait, with its reason. */
export async function waitUntil(holds, signal) {
  for (;;) {
    signal.throwIfAborted();
    if (holds()) return;
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

export class Checksums {
  #client;
  #signal;
  /** The viewer keeps what these ticks need. @type {number[]} */
  #awaited = [];

  /** @param {Client} client @param {AbortSignal} signal */
  constructor(client, signal) {
    this.#client = client;
    this.#signal = signal;
  }

  /** @param {Viewer} viewer @param {number} tick */
  async at(viewer, tick) {
    const [client, awaited] = [this.#client, this.#awaited];
    demand(tick <= client.settled + FARTHEST_CHECKSUM, "a tick at most 2 minutes ahead");
    awaited.push(tick);
    viewer.awaited = Math.min(...awaited);
    try {
      await waitUntil(() => {
        if (client.settled >= tick) return true;
        // Only the answer to a probe says how far the scene has settled.
        if (tick <= (client.update()?.tick ?? 0)) client.socket.hurry();
      }, this.#signal);
      const { earliest } = viewer.timeline;
      if (tick < earliest) throw new RangeError(`tick ${tick} is too long ago: the earliest is ${earliest}`);
      return { tick, ...(await viewer.tally(tick)), adapter: viewer.adapter };
    } finally {
      awaited.splice(awaited.indexOf(tick), 1);
      viewer.awaited = Math.min(...awaited);
    }
  }
}
