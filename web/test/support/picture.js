// Pixels of screenshots and of the native viewer's pictures.

import { PNG } from "pngjs";

/** A PNG file's `{width, height, data}`, with RGBA bytes from the top left. */
export function decode(bytes) {
  const { width, height, data } = PNG.sync.read(bytes);
  return { width, height, data };
}

/** What a page shows. Where it draws nothing the picture is transparent. */
export async function screenshot(page) {
  return decode(await page.screenshot({ omitBackground: true, caret: "initial" }));
}

/** How many pixels pass `test(r, g, b, a)`, and their mean place. */
export function find({ width, data }, test) {
  let [count, x, y] = [0, 0, 0];
  for (let index = 0; index < data.length / 4; index++) {
    if (!test(data[4 * index], data[4 * index + 1], data[4 * index + 2], data[4 * index + 3])) continue;
    count++;
    x += (index % width) + 0.5;
    y += Math.floor(index / width) + 0.5;
  }
  return { count, x: x / count, y: y / count };
}
