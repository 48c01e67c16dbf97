// Lays effects out in a picture, and compares pictures.

import assert from "node:assert/strict";

export const PIXELS_PER_UNIT = 24;

const SHELF_WIDTH = 1280;

/** Gives each box around an effect a `rectangle` of a picture, and the `position` that puts it there. */
export function shelve(boxes) {
  const side = ({ low, high }, axis) => Math.ceil((high[axis] - low[axis] + 1) * PIXELS_PER_UNIT);
  let [x, y, height] = [0, 0, 0];
  const rectangles = boxes
    .sort((a, b) => side(b, 1) - side(a, 1))
    .map((box) => {
      if (x + side(box, 0) > SHELF_WIDTH) [x, y] = [0, height];
      const rectangle = { x, y, width: side(box, 0), height: side(box, 1) };
      [x, height] = [x + rectangle.width, Math.max(height, y + rectangle.height)];
      return rectangle;
    });
  const cells = rectangles.map((rectangle, index) => {
    const corner = [rectangle.x - SHELF_WIDTH / 2, height / 2 - rectangle.y].map((pixels) => pixels / PIXELS_PER_UNIT);
    const box = boxes[index];
    return { ...box, rectangle, position: [corner[0] + 0.5 - box.low[0], corner[1] - 0.5 - box.high[1]] };
  });
  return { cells, size: { width: SHELF_WIDTH, height } };
}

export function crop(picture, { x, y, width, height }) {
  const start = (row) => ((y + row) * picture.width + x) * 4;
  const rows = Array.from({ length: height }, (_, row) => picture.data.subarray(start(row), start(row) + width * 4));
  return { width, height, data: Buffer.concat(rows) };
}

/**
 * How far a picture is from an expected one: their differences as a share of all that the expected one has on its
 * background, which is its first pixel. Colours count by their alpha.
 */
export function difference(picture, expected) {
  assert.deepEqual([picture.width, picture.height], [expected.width, expected.height]);
  const shown = ({ data }, at) => (at % 4 === 3 ? data[at] : (data[at] * data[at | 3]) / 255);
  let [apart, drawn] = [0, 0];
  for (let at = 0; at < expected.data.length; at++) {
    apart += Math.abs(shown(picture, at) - shown(expected, at));
    drawn += Math.abs(shown(expected, at) - shown(expected, at % 4));
  }
  assert.ok(drawn > 2000, "the expected picture is all but empty");
  return apart / drawn;
}

export function assertClose(picture, expected, most, what) {
  const apart = difference(picture, expected);
  assert.ok(apart <= most, `${what}: the picture is ${apart.toFixed(3)} away`);
}
