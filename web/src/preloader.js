// Gets a viewer ready for effects before they first fire: those of the scene's `preload`, and the host's own.

import { waitUntil } from "./checksums.js";
import { authorizedFetch } from "./client/address.js";
import { hasRecurringSlots, makesBirths, variantOf } from "./sim/variant.js";
import { readProgram, Timeline } from "./timeline/timeline.js";

/** @import { Events } from "../sparkcast.js" */
/** @import { Address } from "./client/address.js" */
/** @import { Program } from "./timeline/timeline.js" */
/** @import { Viewer } from "./viewer.js" */

// These are milliseconds.
const PROGRAM_PATIENCE = 60000;
const PROGRAM_RETRY = 1000;
/** A viewer may drop a pipeline that nobody has asked for in a minute. */
const REMINDER_INTERVAL = 20000;

/** A scene in which a program makes a few particles on tick 0, however many it is meant to. @param {Program} program */
function miniatureOf(program) {
  const [none, few] = [[0, 0], [4, 4]];
  const layers = program.layers.map(({ emit, ...layer }) => {
    if (!emit) return layer;
    const population = emit.population && { slots: few };
    return { ...layer, emit: { rate: none, per_tick: none, burst: makesBirths(emit) ? few : none, population } };
  });
  const emitter = { serial: 1, id: "miniature", program: "it", windows: [[0, 0, 1, 0]] };
  return new Timeline({ programs: { it: { ...program, layers } }, emitters: [emitter] });
}

/** What an emitter without an anchor may need, at rest and turned or scaled. @param {Program} program */
function variantsOf({ layers, lineages }) {
  const isManual = !layers.some(({ emit }) => emit);
  return [false, true].flatMap((isPosed) =>
    lineages.flatMap((lineage) => {
      const { emit } = lineage.layers[0];
      if (!emit) return isManual ? variantOf(lineage, false, isPosed, false) : [];
      const kinds = hasRecurringSlots(lineage) ? [true, ...(makesBirths(emit) ? [false] : [])] : [false];
      return kinds.map((isPopulation) => variantOf(lineage, isPopulation, isPosed, false));
    }),
  );
}

export class Preloader {
  /** Of all that is wanted. @type {Events["preload"]} */
  #progress = { ready: 0, total: 0 };
  /** The host's, until the viewer has their programs. @type {Set<{name: string, program?: Program}>} */
  #coming = new Set();
  /** The device on which each was made ready. @type {WeakMap<Program, unknown>} */
  #prepared = new WeakMap();
  /** @type {Viewer | undefined} */
  #viewer;
  #isWorking = false;
  #reminded = 0;
  #address;
  #signal;
  #onProgress;

  /** @param {Address} address @param {AbortSignal} signal @param {(progress: Events["preload"]) => void} onProgress */
  constructor(address, signal, onProgress) {
    this.#address = address;
    this.#signal = signal;
    this.#onProgress = onProgress;
  }

  /**
   * Resolves when these and all others are ready. One that is refused keeps no other from that.
   * @param {readonly string[]} names @param {Promise<void>} started @param {() => void} onArrival
   */
  async add(names, started, onArrival) {
    const fetches = names.map(async (name) => {
      /** @type {{name: string, program?: Program}} */
      const coming = { name };
      this.#coming.add(coming);
      try {
        coming.program = await this.#fetch(name);
      } finally {
        if (!coming.program) this.#coming.delete(coming);
        onArrival();
      }
    });
    await Promise.all([started, ...fetches]);
    // A host may wait for this before it first draws.
    const isPrepared = () => this.#viewer?.awaitsHost || this.#progress.ready === this.#progress.total;
    await waitUntil(() => !this.#coming.size && isPrepared(), this.#signal);
  }

  /** Goes on with the first program that is not ready and has its assets. @param {Viewer} viewer */
  update(viewer) {
    if (this.#signal.aborted) return;
    this.#viewer = viewer;
    for (const coming of this.#coming) {
      if (coming.program && this.#coming.delete(coming)) viewer.asked.set(coming.name, coming.program);
    }
    const [wanted, { device }] = [viewer.preloads, viewer];
    const isReady = (/** @type {Program} */ program) => !!device && this.#prepared.get(program) === device;
    const [ready, total] = [wanted.filter(isReady), wanted.length + this.#coming.size];
    if (performance.now() - this.#reminded > REMINDER_INTERVAL) {
      this.#reminded = performance.now();
      for (const variant of ready.flatMap(variantsOf)) viewer.compile(variant);
    }
    if (ready.length !== this.#progress.ready || total !== this.#progress.total) {
      this.#onProgress({ ...(this.#progress = { ready: ready.length, total }) });
    }
    if (this.#isWorking || !device) return;
    const next = wanted.find((it) => !isReady(it) && viewer.hasAssetsOf(it));
    if (next) this.#prepare(viewer, next);
  }

  /** @param {Viewer} viewer @param {Program} program */
  async #prepare(viewer, program) {
    const { device } = viewer;
    this.#isWorking = true;
    // The viewer notes a shader that fails, and waiting longer would not help.
    for (const variant of variantsOf(program)) await viewer.warmUp(variant).catch(() => {});
    if (!program.problem) await viewer.rehearse(miniatureOf(program)).catch(() => {});
    this.#prepared.set(program, device);
    this.#isWorking = false;
    this.update(viewer);
  }

  /** It keeps trying until the server answers. @param {string} name */
  async #fetch(name) {
    const url = `${this.#address.root}/v1/effects/${encodeURIComponent(name)}/program`;
    for (;;) {
      this.#signal.throwIfAborted();
      const answer = await authorizedFetch(this.#address, url, PROGRAM_PATIENCE).catch(() => {});
      const body = await answer?.json().catch(() => {});
      if (answer?.ok && body) return readProgram(body);
      if (answer && !answer.ok && answer.status < 500) {
        throw Object.assign(new Error(body?.detail ?? answer.statusText), { status: answer.status, problem: body });
      }
      await new Promise((resolve) => setTimeout(resolve, PROGRAM_RETRY));
    }
  }
}
