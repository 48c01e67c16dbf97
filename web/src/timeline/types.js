// What crosses the wire, as docs/protocol.md has it.

/** @typedef {[number, number, number]} Vector */

/**
 * @typedef {{type: 'flat', center: Vector, height: number, width?: number | null, fit: string}
 *   | {type: 'perspective', position: Vector, look_at: Vector, fov: number}
 *   | {type: 'pixels'}} SceneCamera
 */

/**
 * Its colours are linear. `direction` is the way that the sun shines, in the API's axes.
 * @typedef {{direction: number[] | null, color: number[], ambient: number[]}} Light
 */

/**
 * @typedef {object} Stage
 * @property {number[]} background sRGB and straight alpha, each 0 to 255.
 * @property {number} bloom
 * @property {string} tone_mapping
 * @property {Light} [light] Unless it is the default.
 * @property {SceneCamera | null} camera
 * @property {boolean} y_down
 */

/**
 * What an event changed: whoever has computed this emitter at or past `from` must do so again. It may be `LEVEL`.
 * @typedef {{emitter: number, from: number}} Rewrite
 */

/** @typedef {{particles: number, checksum: string}} Tally The checksum is 16 hex digits. */

/** @typedef {[number, number]} Span Both ends are included. */
/** @typedef {{tick: number, glide: number, to: number | number[]}} Key */
/** @typedef {{tick: number, seed: number, count: number, layer?: number, position?: number[]}} Burst */
/** @typedef {{kind: string, rows: number[][], table?: number[][], bound?: [row: number, value: number][]}} Module */
/** @typedef {[number, number[]][]} Curve */

/**
 * A solid's shape or a force's field, as protocol/src/form.rs has it. `source` is a kind of asset and its hash.
 * @typedef {{rows: number[][], reach: number[], source?: [string, string]}} Form
 */

/** @typedef {{tick: number, velocity: number[], gusts: number, epoch: number}} Wind */

/**
 * What an edition has in place of parts of one layer.
 * @typedef {{layer: number} & Partial<Pick<Layer, 'emit' | 'life' | 'children' | 'radius'>>} Step
 */

/**
 * One number of a look is `base`, plus some numbers of values, each by its place among them all and with its weight.
 * @typedef {[part: keyof Look | 'edge_color', place: number, base: number, terms: [place: number, weight: number][]]} Binding
 */

/**
 * @typedef {object} Emit
 * @property {Span} rate
 * @property {Span[]} [rate_curve]
 * @property {Span} burst
 * @property {{tick: number, count: Span}[]} [bursts]
 * @property {Span} per_tick
 * @property {{births: number, limit: number}} [per_distance]
 * @property {{slots: Span, first_life?: Span}} [population]
 * @property {number} [delay]
 * @property {number} [duration]
 */

/**
 * A stretch in which a population ran unchanged for `ticks`, and after which nothing ran for `idle`.
 * @typedef {Pick<Layer, 'places' | 'life'> & {population: NonNullable<Emit['population']>}
 *   & Record<'seed' | 'layer' | 'ticks' | 'idle', number>} Stint
 */

/**
 * What a layer's population did before the window that begins on a tick.
 * @typedef {{from: number, layer: number, stints: Stint[]}} Handover
 */

/**
 * @typedef {object} Child
 * @property {number} layer
 * @property {{type: string, interval?: number}} [when]
 * @property {Span} count
 * @property {Span} inherit_velocity
 * @property {boolean} [inherit_color]
 * @property {boolean} [is_aligned]
 */

/** @typedef {string | {stored: string}} Named A built-in texture or mesh, or a stored one's hash. */
/** @typedef {{texture: Named, mapping: number[]}} Overlay */

/**
 * @typedef {{noise: Overlay, amount: Curve, edge_color: number[]}
 *   & Record<'edge' | 'edge_brightness' | 'softness', number>} Dissolve
 */

/**
 * @typedef {Record<'columns' | 'rows' | 'frames', number>
 *   & {fps?: number | null, random_start: boolean, is_blended?: boolean, skip?: number}} Flipbook
 */

/**
 * @typedef {object} Look
 * @property {Curve} size
 * @property {Curve} [height]
 * @property {Curve} [depth]
 * @property {Curve} color
 * @property {Curve} [other_color]
 * @property {Curve} [color_variance]
 * @property {number[][]} [palette]
 * @property {Curve} [alpha]
 * @property {Curve} [brightness]
 * @property {Span} rotation
 * @property {Curve} [turning]
 * @property {Span} spin
 * @property {Span} spin_acceleration
 * @property {number[][]} [tilt]
 * @property {number[]} [pivot]
 * @property {boolean} [is_mirrored]
 * @property {{plane?: number[], span?: number[][]}} [band]
 * @property {Named} [mesh]
 * @property {boolean} [is_lit]
 * @property {number} [rim]
 * @property {number} [soft]
 * @property {number} [stretch]
 * @property {{type: string, normal?: number[]}} [facing]
 * @property {Named} texture
 * @property {number[]} [mapping]
 * @property {Overlay} [mask]
 * @property {Dissolve} [dissolve]
 * @property {Curve} [ramp]
 * @property {Flipbook} [flipbook]
 * @property {string} blend
 * @property {boolean} [is_sorted]
 * @property {boolean} [is_srgb]
 * @property {boolean[]} [summed]
 * @property {Binding[]} [bindings]
 */

/**
 * @typedef {object} Layer
 * @property {Emit} [emit]
 * @property {Span} life
 * @property {number} position_bits
 * @property {number} velocity_bits
 * @property {number} [radius]
 * @property {Module[]} init
 * @property {Module[]} update
 * @property {Child[]} children
 * @property {boolean} [is_local]
 * @property {number} [places]
 * @property {Look} look
 */

export {};
