// Measures how a viewer fares, for the scene's list of viewers and for the governor.

/** @import { Client } from "./client/client.js" */
/** @import { Viewer } from "./viewer.js" */

const MEASURE_SECONDS = 2;
/** Any more often, and an idle viewer would cost over 200 bytes a second. */
const REPORT_SECONDS = 5;
/** The server keeps no more. */
const LONGEST_PROBLEM = 500;

export class Meter {
  #since = 0;
  #frames = 0;
  #reported = -Infinity;

  /** Forgets the frames so far, since it was not drawing. */
  restart() {
    this.#since = this.#frames = 0;
  }

  /**
   * Counts a frame. It gives a report when a measurement ends, and sends some. It rejects if the GPU is failing.
   * @param {Client} client @param {Viewer} viewer @param {number} now In seconds.
   */
  async count({ socket, clock }, viewer, now) {
    const passed = now - (this.#since ||= now);
    const frames = this.#frames++;
    if (passed < MEASURE_SECONDS) return undefined;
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
      self_test_passed: viewer.hasPassedSelfTest,
      device_problem: viewer.problems.join("; ").slice(0, LONGEST_PROBLEM) || undefined,
    };
    if (now - this.#reported >= REPORT_SECONDS) {
      this.#reported = now;
      socket.say(report);
    }
    return report;
  }
}
