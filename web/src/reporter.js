// Tells the server how a viewer fares, for the scene's list of viewers.

/** @import { Client } from "./client/client.js" */
/** @import { Viewer } from "./viewer.js" */

const REPORT_SECONDS = 2;

export class Reporter {
  #since = 0;
  #frames = 0;

  /** Counts a frame. @param {Client} client @param {Viewer} viewer @param {number} now In seconds. */
  async count({ link, clock }, viewer, now) {
    const passed = now - (this.#since ||= now);
    const frames = this.#frames++;
    if (passed < REPORT_SECONDS) return;
    [this.#since, this.#frames] = [now, 1];
    const { tick, adapter } = viewer;
    const tally = viewer.isCatchingUp ? null : await viewer.tally().catch(() => null);
    link.say({
      type: "report",
      tick,
      frame_rate: Math.round((10 * frames) / passed) / 10,
      clock_error: clock.error,
      round_trip: clock.roundTrip,
      particles: tally?.particles,
      adapter,
    });
  }
}
