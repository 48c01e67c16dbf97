// Measures how a viewer fares, for the scene's list of viewers and for the governor.

/** @import { Client } from "./client/client.js" */
/** @import { Viewer } from "./viewer.js" */

const REPORT_SECONDS = 2;

export class Meter {
  #since = 0;
  #frames = 0;

  /** Forgets the frames so far, since it was not drawing. */
  restart() {
    this.#since = this.#frames = 0;
  }

  /**
   * Counts a frame. When a report is due, it sends it and gives it. It rejects if the GPU is failing.
   * @param {Client} client @param {Viewer} viewer @param {number} now In seconds.
   */
  async count({ link, clock }, viewer, now) {
    const passed = now - (this.#since ||= now);
    const frames = this.#frames++;
    if (passed < REPORT_SECONDS) return undefined;
    this.#since = Infinity;
    const { particles } = await viewer.tally().finally(() => this.restart());
    const { tick, adapter } = viewer;
    const report = {
      type: "report",
      tick,
      frame_rate: Number((frames / passed).toPrecision(3)),
      clock_error: clock.error,
      round_trip: clock.roundTrip,
      particles,
      adapter,
    };
    link.say(report);
    return report;
  }
}
