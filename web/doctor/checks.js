// The checks of `sparkcast doctor`, on one of a browser's back ends.

import { flatCamera } from "../src/camera.js";
import { createViewer } from "../src/viewer.js";

/** @import { Backend } from "../sparkcast.js" */
/** @import { Viewer } from "../src/viewer.js" */

/** @typedef {{name: string, tick: number, particles: number, checksum: string, timeline: unknown}} Golden */

const SIDE = 64;

/**
 * Gives whether all were right, or nothing if the browser lacks the back end.
 * @param {Backend} backend @param {Golden[]} goldens @param {Golden} fountain What it draws.
 * @param {(line: string) => void} print
 */
export async function examine(backend, goldens, fountain, print) {
  const canvas = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE });
  let viewer;
  try {
    viewer = await createViewer(canvas, { backend });
  } catch (error) {
    const { message, cause } = /** @type {Error & {cause?: string[]}} */ (error);
    print(`${cause?.length ? "WRONG" : "none "}  ${message}`);
    return cause?.length ? false : undefined;
  }
  let isOk = true;
  /** @param {string} name @param {() => Promise<string>} fault Gives what is wrong, if anything is. */
  const check = async (name, fault) => {
    const found = await fault().catch(({ message }) => message);
    isOk &&= !found;
    print(found ? `WRONG  ${name}: ${found}` : `ok     ${name}`);
  };
  print(viewer.adapter);
  await check("self-test", async () => viewer.problems.join("; "));
  for (const golden of goldens) await check(`${golden.checksum}  ${golden.name}`, () => compare(viewer, golden));
  await check("drawing", async () => ((await draws(viewer, fountain)) ? "" : "the picture is not a fountain's"));
  viewer.destroy();
  return isOk;
}

/** As a viewer that joins at the end, and as one that follows. @param {Viewer} viewer @param {Golden} golden */
async function compare(viewer, { timeline, tick, particles, checksum }) {
  viewer.load(timeline);
  viewer.advance(tick);
  const joined = await viewer.tally();
  for (let earlier = tick - 60; earlier <= tick; earlier++) viewer.advance(earlier);
  const followed = await viewer.tally();
  const isRight = [joined, followed].every((it) => it.particles === particles && it.checksum === checksum);
  return isRight ? "" : `joined ${joined.checksum}, followed ${followed.checksum}`;
}

/** @param {Viewer} viewer @param {Golden} fountain */
async function draws(viewer, { timeline, tick }) {
  viewer.load(timeline);
  viewer.advance(tick);
  await viewer.settle();
  viewer.draw(flatCamera([0, 0, 0], 10));
  const copy = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE });
  const context = /** @type {CanvasRenderingContext2D} */ (copy.getContext("2d"));
  context.drawImage(viewer.canvas, 0, 0);
  const { data } = context.getImageData(0, 0, SIDE, SIDE);
  return data[2] < 32 && data[3] === 255 && data.some((byte, at) => at % 4 === 2 && byte > 128);
}
