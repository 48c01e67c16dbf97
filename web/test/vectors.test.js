// The births of the conformance vectors. Their checksums take a GPU, and are in page.test.js.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Timeline } from "../src/timeline/timeline.js";
import { birthsDuring, readVectors } from "./support/vectors.js";

for (const [name, lines] of readVectors()) {
  test(`${name} gives its births`, () => {
    let timeline;
    assert.equal(lines.at(-1).type, "expect");
    for (const line of lines) {
      if (line.type === "snapshot") timeline = new Timeline(line.timeline);
      if (line.type === "frame") line.events.forEach((event) => timeline.apply(event));
      if (line.type === "expect") assert.deepEqual(birthsDuring(timeline, line.from, line.tick), line.births);
    }
  });
}
