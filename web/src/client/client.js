// Follows a scene on a server. A first connection, a lost one and falling behind all end with a snapshot.

import { Clock, localMicros } from "./clock.js";
import { Socket } from "./socket.js";
import { momentAt, Playhead } from "./playhead.js";
import { Predictions } from "./predictions.js";

/** @import { Answer, Events, Status } from "../../sparkcast.js" */
/** @import { Tally } from "../timeline/types.js" */
/** @import { Viewer } from "../viewer.js" */
/** @import { Address } from "./address.js" */

/** @typedef {Pick<Viewer, "load" | "apply" | "trim" | "expectAudit" | "sample" | "distrust" | "tick" | "timeline">} Replica */
/** @typedef {<Type extends keyof Events>(type: Type, event: Events[Type]) => void} Emit */

/** How far back a timeline reaches. */
const KEPT_TICKS = 12 * 60;
/** How many of the server's checksums may wait for the replica's. */
const WAITING_CHECKSUMS = 4;
/** A failed audit takes this many passed ones to outweigh, and so many failures get their snapshots. */
const [AUDIT_FAILURE, FORGIVEN_AUDITS] = [10, 2];

export class Client {
  clock = new Clock();
  predictions = new Predictions((message) => this.socket.say(message));
  /** @type {Status} */
  status = { state: "connecting" };
  /** The last tick of which the replica has every event. */
  settled = -Infinity;
  /** Called after each message, with its type. @type {(type: string) => void} */
  onMessage = () => {};
  #emit;
  #address;
  #offset;
  #playhead = new Playhead();
  /** @type {Replica | undefined} */
  #replica;
  /** Those whose ticks are yet to be shown. @type {Events["particle"][]} */
  #particleEvents = [];
  /** @type {(Tally & {tick: number})[]} */
  #audits = [];
  #trimmed = 0;
  #doubt = 0;
  /** Each reason for not predicting is logged once. @type {Set<string>} */
  #warned = new Set();

  /** @param {Address} address @param {Emit} emit @param {number} offset Microseconds by which to be ahead. */
  constructor(address, emit, offset = 0) {
    this.#emit = emit;
    this.#address = address;
    this.#offset = offset;
    this.socket = new Socket(
      address,
      (message, received) => this.hear(message, received),
      (status) => this.setStatus(status),
    );
  }

  /** Connects, and keeps a replica up to date from now on. Until then commands wait. @param {Replica} replica */
  start(replica) {
    this.#replica = replica;
    this.socket.open();
  }

  /** @param {any} asked A command. @returns {Promise<Answer>} */
  async send(asked) {
    if (asked?.type !== "spawn" || !("predict" in asked)) return this.socket.send(asked);
    const { predict, ...command } = asked;
    let prediction;
    try {
      if (predict) prediction = this.predictions.predict(command, !!this.#replica?.timeline.stage.y_down);
    } catch (error) {
      const text = `Sparkcast cannot predict "${command.effect}": ${/** @type {Error} */ (error).message}`;
      if (!this.#warned.has(text)) console.warn(text);
      this.#warned.add(text);
    }
    try {
      return { ...(await this.socket.send(command)), predicted: !!prediction };
    } catch (error) {
      // With no status, the server may have it.
      if (prediction && /** @type {{status?: number}} */ (error).status) this.predictions.refuse(prediction);
      throw error;
    }
  }

  /** @param {Status} status */
  setStatus(status) {
    if (status.state === this.status.state && status.reason === this.status.reason) return;
    this.#emit("status", (this.status = status));
    if (this.status.state === "live") this.#emit("connected", undefined);
  }

  /** The moment to show, once it is known. It also passes on what is due by then. */
  update() {
    const [replica, now] = [this.#replica, this.clock.read(localMicros())];
    if (!replica || now === undefined) return undefined;
    const moment = momentAt(this.#playhead.read(now) + this.#offset);
    this.predictions.update(replica, moment.tick);
    const early = this.#particleEvents.findIndex(({ tick }) => tick > moment.tick);
    for (const event of this.#particleEvents.splice(0, early < 0 ? Infinity : early)) this.#emit("particle", event);
    while (this.#audits[0]?.tick <= replica.tick) this.#judge(replica, this.#audits.splice(0, 1)[0]);
    if (Math.abs(moment.tick - this.#trimmed) >= 60) replica.trim((this.#trimmed = moment.tick) - KEPT_TICKS);
    return moment;
  }

  /** Takes in a message from the server. @param {any} message @param {number} received On the local clock. */
  hear(message, received) {
    const replica = /** @type {Replica} */ (this.#replica);
    const [{ type, events }, address] = [message, this.#address];
    const heard = address.reported ?? 0;
    if (type === "snapshot") {
      replica.load(message.timeline);
      this.settled = message.settled;
      // A server's clock that was set back is no reason to ignore what follows.
      if (!heard || heard > message.settled + KEPT_TICKS) address.reported = message.reported ?? 0;
      if (this.status.state !== "live") this.predictions.forecasts.askAgain();
      this.predictions.startOver(message.timeline);
      this.setStatus({ state: "live" });
    } else if (type === "frame") {
      let from = Infinity;
      for (const event of events) {
        this.predictions.hear(event);
        from = Math.min(from, replica.apply(event)?.from ?? from);
      }
      const now = this.clock.read(received);
      if (now) this.#playhead.observe(now, from);
    } else if (type === "clock") {
      this.clock.observe({ sent: message.sent, server: message.time, received });
      this.settled = message.settled;
      address.reported = Math.max(heard, message.reported ?? 0);
    } else if (type === "particles") {
      // Another node may be a little behind the last.
      this.#particleEvents = this.#particleEvents.concat(events.filter((/** @type {{tick: number}} */ it) => it.tick > heard));
      address.reported = Math.max(heard, events.at(-1).tick);
    } else if (type === "missed") this.#emit("missed", undefined);
    else if (type === "forecast") this.predictions.forecasts.hear(message);
    else if (type === "audit") replica.expectAudit(message.tick, message.halvings);
    else if (type === "checksum") this.#audits = [...this.#audits, message].slice(-WAITING_CHECKSUMS);
    // A hidden page has no frames, and should pile nothing up for its return.
    this.update();
    this.onMessage(type);
  }

  /** @param {Replica} replica @param {Tally & {tick: number}} expected */
  async #judge(replica, { tick, particles, checksum }) {
    const found = await replica.sample(tick);
    if (!found) return;
    const passed = found.particles === particles && found.checksum === checksum;
    const forgiven = FORGIVEN_AUDITS * AUDIT_FAILURE;
    this.#doubt = passed ? Math.max(this.#doubt - 1, 0) : Math.min(this.#doubt, forgiven) + AUDIT_FAILURE;
    if (!passed && this.#doubt <= forgiven) this.socket.say({ type: "desync", tick });
    else if (!passed && replica.distrust("keeps failing audits, though it has joined anew")) this.#doubt = 0;
    this.#emit("audit", { tick, passed });
  }
}
