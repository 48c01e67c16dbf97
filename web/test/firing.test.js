import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { NUMBERED_EFFECTS, firedFields } from "../view/firing.js";

test("the page fires what the native window does", () => {
  const { numbered, cases } = JSON.parse(readFileSync(new URL("../../tests/fixtures/firing.json", import.meta.url)));
  assert.deepEqual(NUMBERED_EFFECTS, numbered);
  for (const { height, fields } of cases) assert.deepEqual(firedFields(fields.position, height), fields);
});
