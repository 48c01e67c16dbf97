// The commands that have yet to be sent or answered, and what becomes of them when the link fails.
//
// A command is sent at most once, since a late shot or a second one is worse than none. Only the last move of an
// emitter, a solid or a force is kept until it is answered, so that it ends up in the right place.

/** @import { Answer, CommandError } from "../../sparkcast.js" */

/**
 * @typedef {object} Pending
 * @property {Record<string, any>} command
 * @property {number} written In microseconds.
 * @property {boolean} [isSent]
 * @property {(answer: Partial<Answer & CommandError>) => void} settle
 */

/** How long a command waits for a connection. */
const COMMAND_PATIENCE = 5e6;
const NO_ANSWER = { status: 0 };

export class Outbox {
  /** By request, in order. @type {Map<number, Pending>} */
  #pending = new Map();
  #requests = 0;

  /** @param {object} command @param {number} written @returns {Promise<Answer>} */
  push(command, written) {
    // The caller may go on changing its own arrays.
    const copy = JSON.parse(JSON.stringify(command));
    /** @type {Promise<Answer>} */
    const promise = new Promise((resolve, reject) => {
      /** @type {Pending["settle"]} */
      const settle = (answer) => {
        const { status, problem } = answer;
        if (status && !problem) return resolve(/** @type {Answer} */ (answer));
        // A refusal that nobody awaits should show in the console. Each move that a bad link drops should not.
        if (!status) promise.catch(() => {});
        reject(Object.assign(new Error(problem?.detail ?? "no answer: the link is down"), answer));
      };
      this.#pending.set(++this.#requests, { command: copy, written, settle });
    });
    return promise;
  }

  /** Hands over, as messages, those that are not yet on their way. @param {(message: object) => void} say */
  flush(say) {
    for (const [request, entry] of this.#pending) {
      if (!entry.isSent) say({ type: "command", request, command: entry.command });
      entry.isSent = true;
    }
  }

  /** @param {number} request @param {Partial<Answer & CommandError>} answer */
  answer(request, answer) {
    this.#pending.get(request)?.settle(answer);
    this.#pending.delete(request);
  }

  /** For when there is no connection: gives up on those that the next one is not to send. @param {number} now */
  prune(now) {
    /**
     * For each id, the fields that later commands set, or null if they stop or replace it.
     * @type {Map<string, Set<string> | null>}
     */
    const later = new Map();
    for (const [request, entry] of [...this.#pending].reverse()) {
      // Solids and forces have ids of their own, and their commands end in their kind.
      const [type, kind = ""] = `${entry.command.type}`.replace(/^(solid|force)$/, "spawn_$1").split("_");
      const id = `${kind} ${entry.command.id}`;
      const isFresh = !entry.isSent && now - entry.written < COMMAND_PATIENCE;
      if (["spawn", "stop", "remove"].includes(type)) later.set(id, null);
      else if (!later.has(id)) later.set(id, new Set());
      const outdated = later.get(id);
      let isNeeded = false;
      if (outdated && (type === "move" || type === "update")) {
        const { command } = entry;
        /** @param {Record<string, unknown>} fields @param {string} field */
        const claim = (fields, field, name = field) => {
          if (!outdated.has(name)) isNeeded = true;
          else if (type === "move") delete fields[field];
          outdated.add(name);
        };
        for (const [field, value] of Object.entries(command)) {
          if (field === "params" && value?.constructor === Object && !outdated.has(field)) {
            // Each parameter is a field of its own.
            for (const name of Object.keys(value)) claim(value, name, `/${name}`);
            if (type === "move" && !Object.keys(value).length) delete command.params;
          } else if (!["type", "id", "glide"].includes(field)) claim(command, field);
        }
      }
      entry.isSent = false;
      if (!(type === "move" ? isNeeded : isFresh)) this.answer(request, NO_ANSWER);
    }
  }

  /** Gives up on all. */
  clear() {
    for (const request of this.#pending.keys()) this.answer(request, NO_ANSWER);
  }
}
