// A curve as a list of keys, whichever way it was written.

/** @typedef {[time: number, value: any, ease?: any]} Key */

/** @type {Record<string, (t: number) => number>} */
const EASINGS = {
  step: (t) => Math.floor(t),
  in: (t) => t ** 2,
  out: (t) => 1 - (1 - t) ** 2,
  in_out: (t) => t * t * (3 - 2 * t),
  in_cubic: (t) => t ** 3,
  out_cubic: (t) => 1 - (1 - t) ** 3,
  in_out_cubic: (t) => (t < 0.5 ? 4 * t ** 3 : 1 - 4 * (1 - t) ** 3),
  overshoot: (t) => 1 + (t - 1) ** 2 * (2.7 * t - 1),
};

/** @param {any} curve @returns {Key[]} */
export function keysOf(curve) {
  return (
    curve.keys ?? [
      [0, curve.from],
      [1, curve.to],
    ]
  );
}

/** The curve with other keys. It stays `from` and `to` for as long as it can. @param {any} curve @param {Key[]} keys */
export function withKeys(curve, keys) {
  const ease = "ease" in curve ? { ease: curve.ease } : {};
  const isEnds = keys.length === 2 && keys.every((key, index) => key[0] === index && key.length === 2);
  return isEnds && !curve.keys ? { from: keys[0][1], to: keys[1][1], ...ease } : { keys, ...ease };
}

/**
 * A time for a key that keeps it between its neighbours.
 * @param {Key[]} keys @param {number} index @param {number} time
 */
export function timeBetween(keys, index, time) {
  return Math.min(Math.max(Math.round(time * 100) / 100, keys[index - 1]?.[0] ?? 0), keys[index + 1]?.[0] ?? 1);
}

/** The middle of the longest stretch without a key. @param {Key[]} keys */
export function emptiestTime(keys) {
  const times = [0, ...keys.map(([time]) => time), 1];
  const gaps = times.slice(1).map((time, index) => time - times[index]);
  const widest = gaps.indexOf(Math.max(...gaps));
  return Math.round((times[widest] + gaps[widest] / 2) * 100) / 100;
}

/**
 * The two keys around a time, and how far the curve has come from the one to the other.
 * @param {any} curve @param {number} time @returns {{from: any, to: any, share: number}}
 */
export function segmentAt(curve, time) {
  const keys = keysOf(curve);
  const next = keys.findIndex(([at]) => at > time);
  if (next <= 0) {
    const held = keys[next ? keys.length - 1 : 0][1];
    return { from: held, to: held, share: 0 };
  }
  const [[start, from], [end, to, ease = curve.ease]] = [keys[next - 1], keys[next]];
  const share = (time - start) / (end - start);
  return { from, to, share: Object.hasOwn(EASINGS, ease) ? EASINGS[ease](share) : share };
}
