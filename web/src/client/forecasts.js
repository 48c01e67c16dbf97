// What the server has said of the spawns that may be predicted, for seeds of this client's choice.

import { localMicros } from "./clock.js";

/**
 * @typedef {object} Entry
 * @property {object} spawn Its effect, parameters and schedule.
 * @property {{request: number, seeds: number[]}} [asked] The request that is on its way.
 * @property {{forecast?: any, reason?: string, seeds: number[], time: number}} [answer]
 * @property {number} uses
 */

/** Beyond so many, the one that was used longest ago is dropped. */
const KEPT_FORECASTS = 256;
const FORECAST_SEEDS = 32;
/** One that is used at this age is asked for again, with other seeds. Its effect may have been edited. */
const FRESH_MICROS = 5e6;

export class Forecasts {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  #requests = 0;
  #say;

  /** @param {(message: object) => void} say */
  constructor(say) {
    this.#say = say;
  }

  /** Whether each has been answered. */
  get isReady() {
    return [...this.#entries.values()].every((it) => it.answer);
  }

  /** Asks for those that a preloaded effect needs: as it is, and fired once. @param {string} effect */
  wantEffect(effect) {
    for (const schedule of [undefined, { cycles: 1 }]) this.want({ effect, schedule });
  }

  /** @param {any} spawn */
  want(spawn) {
    this.#ask(this.#entry(spawn));
  }

  /** Those of an earlier connection will never be answered. */
  askAgain() {
    for (const entry of this.#entries.values()) if (entry.asked) this.#ask(entry);
  }

  /** A forecast with the next of its seeds, and that seed's windows. It throws why there is none. @param {any} spawn */
  deal(spawn) {
    const entry = this.#entry(spawn);
    const { forecast, seeds = [], time = -Infinity, reason } = entry.answer ?? {};
    if (!entry.asked && localMicros() - time > FRESH_MICROS) this.#ask(entry);
    if (!forecast) throw new Error(reason ?? "it has not been preloaded with these params and this schedule");
    const place = entry.uses++ % seeds.length;
    return { ...forecast, seed: seeds[place], windows: forecast.windows[place] };
  }

  /** @param {{request: number}} message */
  hear(message) {
    for (const entry of this.#entries.values()) {
      if (entry.asked?.request !== message.request) continue;
      [entry.answer, entry.asked] = [{ ...message, seeds: entry.asked.seeds, time: localMicros() }, undefined];
    }
  }

  /** @param {Entry} entry */
  #ask(entry) {
    entry.asked = { request: ++this.#requests, seeds: [...crypto.getRandomValues(new Uint32Array(FORECAST_SEEDS))] };
    this.#say({ type: "forecast", spawn: entry.spawn, ...entry.asked });
  }

  /** @param {any} command @returns {Entry} */
  #entry({ effect, params, schedule }) {
    const spawn = { effect, params: params ?? undefined, schedule: schedule ?? undefined };
    const [entries, key] = [this.#entries, JSON.stringify(spawn)];
    const entry = entries.get(key) ?? { spawn: JSON.parse(key), uses: 0 };
    if (!entries.delete(key) && entries.size >= KEPT_FORECASTS) entries.delete([...entries.keys()][0]);
    entries.set(key, entry);
    return entry;
  }
}
