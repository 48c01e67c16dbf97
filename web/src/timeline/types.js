// What crosses the wire, as docs/protocol.md has it.

/** @typedef {[number, number, number]} Vector */

/**
 * @typedef {{type: 'flat', center: Vector, height: number, width?: number | null, fit: string}
 *   | {type: 'perspective', position: Vector, look_at: Vector, fov: number}
 *   | {type: 'pixels'}} SceneCamera
 */

/**
 * @typedef {object} Stage
 * @property {number[]} background sRGB and straight alpha, each 0 to 255.
 * @property {number} bloom
 * @property {string} tone_mapping
 * @property {SceneCamera | null} camera
 * @property {boolean} y_down
 */

/**
 * What an event changed: whoever has computed this emitter at or past `from` must do so again.
 * @typedef {{emitter: number, from: number}} Rewrite
 */

/** @typedef {{particles: number, checksum: string}} Tally The checksum is 16 hex digits. */

export {};
