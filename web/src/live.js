// A scene in a page: a client, a viewer and a canvas, kept in step. sparkcast.d.ts describes what is public.

import { Checksums, waitUntil } from "./checksums.js";
import { parseAddress } from "./client/address.js";
import { AssetFetcher } from "./client/assets.js";
import { Client } from "./client/client.js";
import { EVENT_TYPES } from "./face.js";
import { Governor } from "./governor.js";
import { Meter } from "./meter.js";
import { checkAnchor, checkOptions, demand, readCamera, readLight } from "./options.js";
import { Painter } from "./painter.js";
import { Preloader } from "./preloader.js";
import { OVERLAY_STYLE } from "./screen.js";
import { createViewer } from "./viewer.js";

/** @import { Options, Sparkcast } from "../sparkcast.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Moment } from "./client/playhead.js" */
/** @import { Viewer } from "./viewer.js" */

/** @param {object} to A position, or fields. */
function fieldsOfMove(to) {
  return Array.isArray(to) ? { position: to } : to;
}

/** @implements {Sparkcast} */
export class LiveScene {
  /** The tick that is shown. */
  tick = 0;
  /** Why particles were last left undrawn, such as a shader that the driver refuses. */
  trouble = "";
  governor = new Governor();
  #client;
  #checksums;
  #painter;
  #preloader;
  #assets;
  #options;
  #meter = new Meter();
  #listeners = new EventTarget();
  /** Aborted, with the reason, when it is destroyed or cannot go on. */
  #life = new AbortController();
  #isPaused = false;

  /** @param {string | URL} url @param {Options} options @param {Painter} [painter] One that has its viewer. */
  constructor(url, options = {}, painter = undefined) {
    checkOptions(options);
    this.address = parseAddress(url, options);
    this.#options = { ...options, transparent: options.transparent ?? !options.canvas, loop: options.loop ?? true };
    this.canvas = options.canvas ?? document.createElement("canvas");
    this.#painter = painter ?? new Painter(this.canvas, this.#options);
    this.setCamera(options.camera ?? null);
    if (!options.canvas) {
      this.canvas.style.cssText = OVERLAY_STYLE;
      this.canvas.ariaHidden = "true";
      (document.body ?? document.documentElement).append(this.canvas);
    }
    this.#painter.area.fit();
    this.#client = new Client(this.address, (type, event) => this.#emit(type, event), (options.offset ?? 0) * 1e6);
    this.#checksums = new Checksums(this.#client, this.#life.signal);
    this.#preloader = new Preloader(this.address, this.#life.signal, (progress) => this.#emit("preload", progress));
    this.#assets = new AssetFetcher(this.address, (path, asset) => {
      if (!this.#life.signal.aborted) this.viewer?.addAsset(path, asset);
      this.#painter.isStale = true;
      this.supply();
    });
    this.on("status", ({ state, reason }) => {
      if (state === "refused" || state === "failed") console.warn(`Sparkcast: ${reason}`);
      if (state === "failed") this.#end(reason);
    });
    this.#followPreference();
    this.ready = this.#start();
    // The status tells a host that does not await it.
    this.ready.catch(() => {});
  }

  get viewer() {
    return this.#painter.viewer;
  }

  get camera() {
    return this.#painter.camera;
  }

  get isFraming() {
    return this.#painter.isFraming;
  }

  get status() {
    return this.#client.status;
  }

  get deviceProblem() {
    return this.viewer?.problems.join("; ") || undefined;
  }

  get paused() {
    return this.#isPaused;
  }

  set paused(isPaused) {
    this.#isPaused = !!isPaused;
    this.#meter.restart();
    if (this.#options.transparent) this.canvas.style.opacity = isPaused ? "0" : "";
  }

  /** @type {Sparkcast["send"]} */
  send = (command) => this.#client.send(command);

  /** @type {Sparkcast["spawn"]} */
  spawn = (effect, fields) => this.send({ ...fields, type: "spawn", effect });

  /** @type {Sparkcast["move"]} */
  move = (id, to) => this.send({ ...fieldsOfMove(to), type: "move", id });

  /** @type {Sparkcast["stop"]} */
  stop = (id) => this.send({ type: "stop", id });

  /** @type {Sparkcast["putSolid"]} */
  putSolid = (id, fields) => this.send({ ...fields, type: "solid", id });

  /** @type {Sparkcast["moveSolid"]} */
  moveSolid = (id, to) => this.send({ ...fieldsOfMove(to), type: "move_solid", id });

  /** @type {Sparkcast["removeSolid"]} */
  removeSolid = (id) => this.send({ type: "remove_solid", id });

  /** @type {Sparkcast["putForce"]} */
  putForce = (fields) => this.send({ ...fields, type: "force" });

  /** @type {Sparkcast["preload"]} */
  preload = (wanted = []) => {
    const nameOf = (/** @type {any} */ it) => it?.effect ?? it;
    demand(Array.isArray(wanted) && wanted.every((it) => typeof nameOf(it) === "string"), "a list of effects' names");
    const { forecasts } = this.#client.predictions;
    for (const it of wanted) {
      if (typeof it === "string") forecasts.wantEffect(it);
      else forecasts.want(it);
    }
    const prepared = this.#preloader.add([...new Set(wanted.map(nameOf))], this.ready, () => this.supply());
    return prepared.then(() => waitUntil(() => forecasts.isReady, this.#life.signal)).then(() => {});
  };

  /** @type {Sparkcast["renew"]} */
  renew = (token) => {
    demand(typeof token === "string", "a token");
    this.address.token = token;
    this.#client.socket.renew();
  };

  /** @type {Sparkcast["on"]} */
  on = (type, listener) => {
    demand(EVENT_TYPES.includes(type) && listener?.call, `one of the events ${EVENT_TYPES.join(", ")}, and a function`);
    const pass = (/** @type {any} */ event) => listener(event.detail ?? undefined);
    this.#listeners.addEventListener(type, pass);
    return () => this.#listeners.removeEventListener(type, pass);
  };

  /** @type {Sparkcast["setCamera"]} */
  setCamera = (camera) => {
    this.#painter.chosen = camera ? readCamera(camera) : null;
    this.#painter.isStale = true;
  };

  /** Like `setCamera`, for a camera in the world's axes. @param {Camera | null} camera */
  steer(camera) {
    this.#painter.chosen = camera;
    this.#painter.isStale = true;
  }

  /** @type {Sparkcast["setLight"]} */
  setLight = (light) => {
    this.#painter.light = light === null ? undefined : readLight(light);
    this.#painter.isStale = true;
  };

  /** @type {Sparkcast["setAnchor"]} */
  setAnchor = (name, anchor) => {
    if (anchor && !("getBoundingClientRect" in anchor)) {
      checkAnchor(anchor);
      // A jump must survive a later call in the same frame.
      const waiting = this.#painter.anchors.get(name);
      anchor = { ...anchor, teleport: anchor.teleport || (!!waiting && "teleport" in waiting && waiting.teleport) };
    }
    this.#painter.anchors.set(name, anchor);
  };

  /** @type {Sparkcast["toWorld"]} */
  toWorld = (clientX, clientY) => this.#painter.toWorld(clientX, clientY);

  /** @type {Sparkcast["toScreen"]} */
  toScreen = (position) => this.#painter.toScreen(position);

  render = () => {
    const [painter, viewer] = [this.#painter, this.viewer];
    const moment = this.#client.update();
    if (!viewer || !moment || this.#life.signal.aborted) return;
    if (painter.area.fit()) painter.isStale = true;
    if (this.#isPaused && (this.#options.transparent || !painter.isStale)) return;
    this.#emit("frame", { tick: (this.tick = moment.tick) });
    if (this.#life.signal.aborted) return;
    this.#paint(viewer, moment).catch(({ message }) => {
      if (message !== this.trouble && !this.#life.signal.aborted)
        console.warn(`Sparkcast: ${(this.trouble = message)}`);
    });
  };

  /** @type {Sparkcast["checksumAt"]} */
  checksumAt = async (tick) => {
    demand(Number.isSafeInteger(tick), "a tick, as a whole number");
    await this.ready;
    return this.#checksums.at(/** @type {Viewer} */ (this.viewer), tick);
  };

  destroy = () => {
    this.#end("it has been destroyed");
    this.#client.setStatus({ state: "closed" });
  };

  async #start() {
    const [client, painter, { signal }] = [this.#client, this.#painter, this.#life];
    try {
      painter.viewer ??= await createViewer(this.canvas, { backend: this.#options.backend });
    } catch (error) {
      if (!signal.aborted) client.setStatus({ state: "failed", reason: /** @type {Error} */ (error).message });
      throw error;
    }
    const { viewer } = painter;
    if (signal.aborted) viewer.destroy();
    signal.throwIfAborted();
    client.onMessage = (type) => {
      if (type === "snapshot") painter.isStale = true;
      this.supply();
    };
    client.start(viewer);
    // The page's clock may stand still while it is hidden.
    const comeBack = () => {
      this.#meter.restart();
      if (!document.hidden) client.socket.hurry();
    };
    document.addEventListener("visibilitychange", comeBack, { signal });
    const loop = () => {
      if (signal.aborted) return;
      requestAnimationFrame(loop);
      this.render();
    };
    if (this.#options.loop) loop();
    await waitUntil(() => client.update(), signal);
  }

  /** Goes on with what the viewer lacks. */
  supply() {
    const { viewer } = this;
    if (!viewer || this.#life.signal.aborted) return;
    this.#preloader.update(viewer);
    this.#assets.update(viewer);
  }

  /** The picture is drawn before it returns. @param {Viewer} viewer @param {Moment} moment */
  async #paint(viewer, moment) {
    const now = performance.now() / 1000;
    this.#painter.paint(viewer, moment, now);
    const report = await this.#meter.count(this.#client, viewer, now);
    const { tile, loop, allParticles = !!tile || !loop } = this.#options;
    if (!report || allParticles) return;
    this.governor.observe(report.frame_rate, report.particles);
    viewer.thin(this.governor.halvings);
  }

  #followPreference() {
    const { paused, loop } = this.#options;
    const preference = matchMedia("(prefers-reduced-motion: reduce)");
    this.paused = paused ?? (!!loop && preference.matches);
    const follow = () => (this.paused = preference.matches);
    if (paused === undefined && loop) preference.addEventListener("change", follow, { signal: this.#life.signal });
  }

  /**
   * A listener that throws is reported by the browser, and stops nothing.
   * @param {string} type
   * @param {unknown} detail
   */
  #emit(type, detail) {
    this.#listeners.dispatchEvent(new CustomEvent(type, { detail }));
  }

  /** @param {string} [reason] */
  #end(reason) {
    if (this.#life.signal.aborted) return;
    this.#life.abort(new Error(reason));
    this.#client.socket.close();
    this.viewer?.destroy();
    if (!this.#options.canvas) this.canvas.remove();
  }
}
