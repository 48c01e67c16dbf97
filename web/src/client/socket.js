// The websocket: it probes the clock, notices silence, and reconnects for ever.

import { authorizedFetch, streamUrl } from "./address.js";
import { localMicros } from "./clock.js";
import { Inflater } from "./inflater.js";
import { Outbox } from "./outbox.js";

/** @import { Status } from "../../sparkcast.js" */
/** @import { Address } from "./address.js" */

// These are milliseconds. The first probes come quickly, so that the clock is good within two seconds.
const EARLY_PROBES = 40;
const EARLY_INTERVAL = 50;
const LATER_INTERVAL = 1000;
/** A server that sends nothing for this long is gone, whatever TCP believes. */
const LONGEST_SILENCE = 5000;
/** A large snapshot takes longer to make. */
const SNAPSHOT_WAIT = 60000;
const FIRST_RETRY = 100;
const LONGEST_RETRY = 2000;
/** The close code for a viewer whose simulation is not the server's. */
const OTHER_SIMULATION = 4000;

export class Socket {
  #address;
  #hear;
  #report;
  #outbox = new Outbox();
  /** @type {WebSocket | undefined} */
  #socket;
  /** Until the next probe, or the next attempt. @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #probes = 0;
  /** The silence that is still allowed. It is counted in timers, which a hidden or busy page gets fewer of. */
  #patience = 0;
  #retry = FIRST_RETRY;
  #isClosed = false;

  /**
   * @param {Address} address
   * @param {(message: any, received: number) => void} hear
   * @param {(status: Status) => void} report Told of each failure.
   */
  constructor(address, hear, report) {
    this.#address = address;
    this.#hear = hear;
    this.#report = report;
  }

  open() {
    if (this.#isClosed) return;
    let socket;
    try {
      socket = this.#socket = new WebSocket(streamUrl(this.#address));
    } catch (error) {
      // As from an https page to an http server.
      return this.#report({ state: "failed", reason: /** @type {Error} */ (error).message });
    }
    const { token } = this.#address;
    let wasOpen = false;
    this.#timer = setTimeout(() => this.#drop("the server does not answer"), LONGEST_SILENCE);
    socket.onopen = () => {
      wasOpen = true;
      this.#patience = SNAPSHOT_WAIT;
      if (token !== this.#address.token) this.renew();
      this.#probes = 0;
      this.#probe();
      this.#outbox.prune(localMicros());
      this.#flush();
    };
    socket.binaryType = "arraybuffer";
    socket.onmessage = this.#listener(socket);
    socket.onclose = ({ code, reason }) => this.#drop(wasOpen ? reason || "the connection was lost" : "", code);
  }

  /** Says something if it is connected. @param {object} message */
  say(message) {
    if (this.#socket?.readyState === 1) this.#socket.send(JSON.stringify(message));
  }

  /** @param {object} command */
  send(command) {
    const answer = this.#outbox.push(command, localMicros());
    if (this.#isClosed) this.#outbox.clear();
    this.#flush();
    return answer;
  }

  /** Goes on with the address's token. */
  renew() {
    this.say({ type: "renew", token: this.#address.token });
  }

  /** Probes now, and quickly for a while: the clock may have stood still. */
  hurry() {
    const wasSlow = this.#probes >= EARLY_PROBES;
    this.#probes = 0;
    if (wasSlow && this.#socket?.readyState === 1) this.#probe();
  }

  close() {
    this.#isClosed = true;
    this.#hangUp();
    this.#outbox.clear();
  }

  /** @param {WebSocket} socket @returns {(event: MessageEvent) => Promise<void>} */
  #listener(socket) {
    const inflater = new Inflater();
    /** Each with when it came. They wait here while a snapshot is inflated. @type {[string | ArrayBuffer, number][]} */
    const unread = [];
    return async ({ data }) => {
      this.#patience = LONGEST_SILENCE;
      if (unread.push([data, localMicros()]) > 1) return;
      try {
        for (const [data, received] of unread) {
          const text = typeof data === "string" ? data : await inflater.add(data);
          if (this.#socket !== socket) return;
          if (text !== undefined) this.#take(JSON.parse(text), received);
        }
        unread.length = 0;
      } catch (error) {
        if (this.#socket === socket) this.#drop(`the server's message is not understood: ${error}`);
      }
    };
  }

  /** @param {any} message @param {number} received */
  #take(message, received) {
    const { type, request, ...answer } = message;
    if (type === "answer") this.#outbox.answer(request, answer);
    else this.#hear(message, received);
    if (type === "clock") this.#retry = FIRST_RETRY;
  }

  #flush() {
    if (this.#socket?.readyState === 1) this.#outbox.flush((message) => this.say(message));
  }

  #probe() {
    clearTimeout(this.#timer);
    this.say({ type: "probe", sent: localMicros() });
    const interval = ++this.#probes < EARLY_PROBES ? EARLY_INTERVAL : LATER_INTERVAL;
    this.#timer = setTimeout(() => {
      this.#patience -= interval;
      if (this.#patience < 0) this.#drop("the server has gone silent");
      else this.#probe();
    }, interval);
  }

  #hangUp() {
    const socket = this.#socket;
    clearTimeout(this.#timer);
    this.#socket = undefined;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  /** @param {string} reason Empty if it is not known. */
  async #drop(reason, code = 0) {
    this.#hangUp();
    this.#outbox.prune(localMicros());
    if (!reason && (await learnPass(this.#address))) return this.open();
    /** @type {Status} */
    let status = reason ? { state: "lost", reason } : await explainRefusal(this.#address);
    if (code === OTHER_SIMULATION) status = { state: "refused", reason, outdated: true };
    if (this.#isClosed) return;
    // At random, so that a restarted server does not get all its viewers at once.
    this.#timer = setTimeout(() => this.open(), (this.#retry * (1 + Math.random())) / 2);
    this.#retry = Math.min(this.#retry * 2, LONGEST_RETRY);
    this.#report(status);
  }
}

/**
 * A proxy that rewrites `Host` makes the server's own page look foreign. Says whether it now has a new pass.
 * @param {Address} address
 */
async function learnPass(address) {
  if (!address.api.startsWith(`${globalThis.location?.origin}/`)) return false;
  const old = address.page;
  const asked = authorizedFetch(address, `${address.root}/web/pass`, LONGEST_SILENCE).then((answer) => answer.json());
  address.page = (await asked.catch(() => {}))?.pass ?? old;
  return address.page !== old;
}

/**
 * A browser hides why a websocket was refused, so this asks over HTTP.
 * @param {Address} address @returns {Promise<Status>}
 */
async function explainRefusal(address) {
  const origin = globalThis.location?.origin;
  /** @type {Status} */
  let status = { state: "lost", reason: "cannot reach the server" };
  try {
    if (origin && !address.api.startsWith(`${origin}/`)) {
      // Without CORS all that a page can learn is that the server is there.
      await fetch(`${address.root}/healthz`, { mode: "no-cors", signal: AbortSignal.timeout(LONGEST_SILENCE) });
      status = { state: "refused", reason: `the server does not answer this page: it needs --allow-origin ${origin}` };
    }
    const answer = await authorizedFetch(address, address.api, LONGEST_SILENCE);
    status = { state: "lost", reason: "cannot open a websocket to the server" };
    if (answer.status === 401 || answer.status === 403)
      status = { state: "refused", reason: (await answer.json()).detail };
  } catch {
    // The status says how far it got.
  }
  return status;
}
