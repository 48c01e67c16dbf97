// Shows this client's own spawns at once.
//
// Each gets an early copy in the replica, made from a forecast. The emitter that the server then makes has the same
// seed, and so the same particles a little later. It is hidden, and the copy follows what is done to it.

import { bytesOfColor } from "../color.js";
import { UNIT } from "../timeline/history.js";
import { NEVER } from "../timeline/track.js";
import { Forecasts } from "./forecasts.js";

/** @import { Replica } from "./client.js" */

/**
 * @typedef {object} Prediction
 * @property {string} id
 * @property {number} after The server's emitter will have a higher serial than this.
 * @property {number} [confirmed] The serial of the server's emitter, once it has come.
 * @property {number} early The serial of the early copy.
 * @property {any} [plan] Its forecast and its fields, until its start is known.
 * @property {object[]} events All that a replica has to be told of it.
 * @property {number} told How many of those the replica has been told.
 * @property {number} end When it is dropped, unless the server's is still there.
 * @property {boolean} [isRefused]
 */

/** The ticks in which one that was refused fades. */
const FADE_TICKS = 9;
/** An answer comes within so many, or never. */
const ANSWER_TICKS = 720;
/** The events that are not passed on to the copy, which has its own windows. */
const UNCOPIED = ["created", "windows", "veiled", "handover", "edited", "outlived", "forgotten"];

/** A spawn's fields as a `created` event has them. It throws if one is out of range. @param {any} fields @param {boolean} y_down */
function wireSetup({ position, target, rotation, scale, intensity, tint, anchor }, y_down) {
  const up = y_down ? -1 : 1;
  const fixed = (/** @type {number} */ number, /** @type {number} */ one, /** @type {number} */ most, least = -most) => {
    if (!(typeof number === "number" && number >= least && number <= most)) throw new Error("a field is out of range");
    return Math.sign(number) * Math.round(Math.abs(number) * one) + 0;
  };
  const place = (/** @type {number[]} */ [x, y, z = 0]) => [x, y * up, z].map((part) => fixed(part, UNIT, 4e6));
  const turn = Array.isArray(rotation) ? rotation : [0, 0, 0, 1];
  const degrees = turn === rotation ? 0 : (rotation ?? 0);
  const quaternion = [up, 1, up, 1].map((sign, at) => fixed((sign * turn[at]) / Math.hypot(...turn), 2 ** 30, 1.001));
  return {
    position: place(position ?? [0, 0]),
    target: place(target ?? [0, 0]),
    rotation: [...quaternion, fixed((degrees * up) / 360, 2 ** 32, 3e5)],
    scale: fixed(scale ?? 1, UNIT, 1000, 0.001),
    intensity: fixed(intensity ?? 1, UNIT, 10, 0),
    ...(tint && { tint: bytesOfColor(tint)?.map((byte) => byte * 257) ?? [0, 0, 0, 0] }),
    anchor: anchor ?? undefined,
  };
}

export class Predictions {
  /** @type {Prediction[]} */
  #predictions = [];
  #count = 0;
  /** The last of the server's serials that it has heard of. */
  #newest = 0;
  #shown = 0;

  /** @param {(message: object) => void} say */
  constructor(say) {
    this.forecasts = new Forecasts(say);
  }

  /**
   * Gives a spawn its seed and an id, and has it shown from the next update on. It throws why it cannot.
   * @param {any} command @param {boolean} y_down
   */
  predict(command, y_down) {
    const own = ["seed", "start_in", "start_at"].find((key) => (command[key] ?? null) !== null);
    if (own) throw new Error(`it has its own ${own}`);
    const [setup, forecast] = [wireSetup(command, y_down), this.forecasts.deal(command)];
    const id = (command.id ??= `shot-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`);
    command.seed = forecast.seed;
    const plan = { ...forecast, setup, visible_within: +command.visible_within || 0 };
    /** @type {Prediction} */
    const prediction = { id, after: this.#newest, early: NEVER + ++this.#count, plan, events: [], told: 0, end: NEVER };
    this.#predictions.push(prediction);
    return prediction;
  }

  /** @param {Prediction} prediction */
  refuse(prediction) {
    const [emitter, tick] = [prediction.early, this.#shown + 1];
    const key = { tick, glide: FADE_TICKS, to: [0, 0, 0, 0] };
    prediction.events.push({ type: "tinted", emitter, key }, { type: "cleared", emitter, tick: tick + FADE_TICKS });
    prediction.isRefused = true;
  }

  /** Takes in each of the server's events. @param {any} event */
  hear(event) {
    const { type, emitter } = event;
    if (type === "preloaded" && event.program) this.forecasts.wantEffect(event.effect);
    if (type === "created") this.#meet(emitter, event.id);
    const prediction = emitter && !UNCOPIED.includes(type) && this.#predictions.find((it) => it.confirmed === emitter);
    if (prediction) prediction.events.push({ ...event, emitter: prediction.early });
  }

  /** Takes in a snapshot's timeline. That has no early copies, so all are told again. @param {any} timeline */
  startOver({ preload = {}, emitters = [] }) {
    for (const effect in preload) this.forecasts.wantEffect(effect);
    for (const prediction of this.#predictions) prediction.told = 0;
    this.#newest = 0;
    for (const { serial, id } of emitters) this.#meet(serial, id);
  }

  /** Brings a replica up to date, before it shows a tick. @param {Replica} replica @param {number} shown */
  update(replica, shown) {
    this.#shown = shown;
    this.#predictions = this.#predictions.filter((prediction) => {
      // A picture lies between two ticks, so the first births are on the earlier.
      if (prediction.plan) this.#begin(prediction, shown - 1);
      while (prediction.told < prediction.events.length) replica.apply(prediction.events[prediction.told++]);
      const { timeline } = replica;
      const copy = timeline.emitters.get(prediction.early);
      const isNeeded = prediction.confirmed
        ? timeline.emitters.has(prediction.confirmed)
        : copy && shown < prediction.end + timeline.reach(copy);
      if (!isNeeded) replica.apply({ type: "forgotten", emitter: prediction.early, tick: -NEVER });
      return isNeeded;
    });
  }

  /** @param {Prediction} prediction @param {number} start */
  #begin(prediction, start) {
    const [{ hash, program, steps, values, setup, visible_within, windows }, emitter] = [prediction.plan, prediction.early];
    const moved = windows.map((/** @type {number[]} */ [gap, ...rest], /** @type {number} */ at) => [at ? gap : gap + start, ...rest]);
    prediction.events.unshift(
      { type: "program", hash, program },
      { type: "created", emitter, id: prediction.id, program: hash, epoch: start, steps, values, visible_within, ...setup },
      { type: "recast", emitter, standing: "early" },
      { type: "veiled", emitter, until: start },
      { type: "windows", emitter, windows: moved },
    );
    const length = windows.reduce((/** @type {number} */ sum, /** @type {number[]} */ [gap, ticks]) => sum + Math.max(gap, 0) + ticks, 0);
    [prediction.plan, prediction.end] = [undefined, start + length + ANSWER_TICKS];
  }

  /** @param {number} emitter @param {string} id */
  #meet(emitter, id) {
    this.#newest = Math.max(this.#newest, emitter);
    const prediction = this.#predictions.find((it) => !it.confirmed && !it.isRefused && it.after < emitter && it.id === id);
    if (!prediction || this.#predictions.some((it) => it.confirmed === emitter)) return;
    prediction.confirmed = emitter;
    prediction.events.push({ type: "recast", emitter, standing: "confirmed" });
  }
}
