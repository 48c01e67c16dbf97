// The studio's parts that need no page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { lensOf, sceneCamera } from "../src/camera.js";
import { NEVER } from "../src/timeline/track.js";
import { curlCommand } from "../studio/curl.js";
import { UndoHistory } from "../studio/editor/history.js";
import { Renamer } from "../studio/editor/renames.js";
import { emptiestTime, segmentAt, timeBetween, withKeys } from "../studio/form/curve-keys.js";
import { Field } from "../studio/form/field.js";
import { conform, convert, kindOf, kindsOf } from "../studio/form/kinds.js";
import { sliderScale } from "../studio/form/scale.js";
import { Schema } from "../studio/form/schema.js";
import { formatJson } from "../studio/json/format.js";
import { lineAt, parseJson, spanOf } from "../studio/json/parse.js";
import { freeName, NAME, nameOfFile } from "../studio/names.js";
import { cameraOfView } from "../studio/scenes/settings.js";
import { describeTimer, stripPath } from "../studio/scenes/timers.js";
import { commandRefusal } from "../view/refusals.js";

const read = (path) => readFileSync(new URL(`../../effect/${path}`, import.meta.url), "utf8");
const schema = new Schema(JSON.parse(read("schema.json")));
const gallery = readdirSync(new URL("../../effect/gallery", import.meta.url)).map((name) => read(`gallery/${name}`));

/** The field at a path in a value. */
function fieldAt(value, ...path) {
  const root = new Field(
    { schema, names: () => [] },
    schema.root,
    () => value,
    (next) => (value = next),
  );
  return path.reduce((field, key) => field.child(key), root);
}

test("the parser and the writer agree with JSON on the gallery", () => {
  for (const text of [...gallery, '{"__proto__": {"a\\"/~": [-1e-7, null, true, "\\u00e9"]}, "b": {}, "c": []}']) {
    const value = JSON.parse(text);
    assert.deepEqual(parseJson(text).value, value);
    assert.deepEqual(JSON.parse(formatJson(schema.ordered(value))), value);
  }
});

test("a syntax error names its line", () => {
  const cases = [
    ['{\n"a": 1\n"b": 2}', 2, /expected "," or "}"/],
    ['{\n"a": [1,\n]}', 2, /comma/],
    ['{"a": 1,\n"a": 2}', 2, /twice/],
    ["{\n\n// why\n}", 3, /comments/],
    ['{\n"a": "b\n}', 2, /closing quote/],
    ["[1e999]", 1, /too large/],
    ["[01]", 1, /a value/],
    ["{} {}", 1, /nothing more/],
    ["", 1, /a value/],
    ["[".repeat(100_000), 1, /nested/],
  ];
  for (const [text, line, message] of cases) {
    assert.throws(
      () => parseJson(text),
      (error) => message.test(error.message) && lineAt(text, error.offset) === line,
      text.slice(0, 20),
    );
  }
});

test("a pointer names a line, and for a missing key that of its object", () => {
  const text = '{\n"layers": [\n{},\n{\n"a/b": 1\n}]}';
  const lineOf = (pointer) => lineAt(text, spanOf(parseJson(text).spans, pointer).start);
  assert.deepEqual(["/layers/1/a~1b", "/layers/1/life", "/layers/0", "/other", ""].map(lineOf), [5, 4, 3, 1, 1]);
});

test("every value in the gallery has a control, and only lists of lists are left to JSON", () => {
  const raw = new Set();
  function visit(field) {
    const value = field.read();
    const { name } = kindOf(kindsOf(schema, field.node), value);
    if (name === "raw") return raw.add(field.key);
    if (typeof value !== "object" || name === "curve") return;
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) visit(field.child(key));
  }
  for (const text of gallery) for (const key of Object.keys(JSON.parse(text))) visit(fieldAt(JSON.parse(text), key));
  assert.deepEqual([...raw].sort(), ["matrix", "points"]);
});

test("the schema says which kinds a place takes, and what it is about", () => {
  const effect = { layers: [{ life: 1, update: [{ type: "attract" }], look: { color: { keys: [[0, "red"]] } } }] };
  const kinds = (...path) => kindsOf(schema, fieldAt(effect, "layers", 0, ...path).node).map(({ name }) => name);
  assert.deepEqual(kinds("look", "size"), ["number", "range", "tuple", "curve", "param"]);
  assert.deepEqual(kinds("look", "color"), ["text", "pair", "curve", "param"]);
  assert.deepEqual(kinds("update", 0, "to"), ["choice", "vector", "param"]);
  const subject = (...path) => fieldAt(effect, "layers", 0, "look", ...path).subject;
  assert.deepEqual(
    [subject("color", "keys", 0, 1), subject("texture"), subject("size")],
    ["color", "texture", undefined],
  );
});

test("each way to write a mesh, a surface or a band has its control", () => {
  const curve = { from: 1, to: 2 };
  const look = {
    mesh: "cube",
    size: [1, [1, 2], curve],
    height: "auto",
    rotation: [0, [0, 90], curve],
    tiling: [2, 1],
    mask: { texture: "dot", tiling: 2 },
    ramp: ["red", "blue"],
    dissolve: { amount: curve },
    span: [
      [0, 0],
      [0, 1],
    ],
  };
  const at = (path) => fieldAt({ layers: [{ look }] }, "layers", 0, "look", ...path.split(".").map((it) => (isNaN(it) ? it : +it)));
  const expected = {
    tuple: "size rotation tiling span",
    number: "size.0 rotation.0 tiling.0 mask.tiling",
    range: "size.1 rotation.1",
    curve: "size.2 rotation.2 dissolve.amount",
    choice: "height",
    group: "mask dissolve",
    list: "ramp",
    text: "mesh mask.texture ramp.0",
    vector: "span.1",
  };
  for (const [name, paths] of Object.entries(expected)) {
    for (const field of paths.split(" ").map(at))
      assert.equal(kindOf(kindsOf(schema, field.node), field.read()).name, name, field.pointer);
  }
  assert.deepEqual(["mesh", "mask.texture", "ramp.0"].map((it) => at(it).subject), ["mesh", "texture", "color"]);
  assert.ok(schema.keys(at("dissolve").node, {}).includes("edge_color"));
  const as = (path, name, value) => {
    const { node, textFor } = at(path);
    return convert(schema, node, value, kindsOf(schema, node).find((it) => it.name === name), textFor);
  };
  assert.deepEqual(
    [as("size", "tuple", 2), as("mask", "group", "star"), as("mask", "text", look.mask), as("ramp", "curve", look.ramp)],
    [[2, 2, 2], { texture: "star" }, "dot", { from: "red", to: "red" }],
  );
});

test("a key that the schema gains gets its control", () => {
  const grown = structuredClone(schema.root);
  grown.$defs.look.properties.softness = { $ref: "#/$defs/alpha_curve" };
  const look = new Field({ schema: new Schema(grown) }, grown.$defs.look, () => ({}));
  assert.equal(look.form.schema.keys(look.node, {}).at(-1), "softness");
  const [number, , curve] = kindsOf(look.form.schema, look.child("softness").node);
  assert.deepEqual([number.rules.maximum, curve.name], [1, "curve"]);
});

test("a curve that the graph cannot show is left to JSON", () => {
  const kinds = kindsOf(schema, schema.root.$defs.size_curve);
  const curves = [
    { to: 2 },
    { by: 2 },
    { to: 2, independent: true },
    {
      to: 2,
      ease: [
        [0, 0],
        [1, 1],
      ],
    },
  ];
  assert.deepEqual(
    curves.map((it) => kindOf(kinds, { from: 1, ...it }).name),
    ["curve", "raw", "raw", "raw"],
  );
});

test("a choice brings the keys that it needs, and drops those that it rules out", () => {
  const solid = conform(schema, schema.root.$defs.update, { type: "collide", shape: "sphere", normal: [0, 1] }, String);
  assert.deepEqual(solid, { type: "collide", shape: "sphere", radius: 1 });
});

test("a value keeps what it can as another kind, within its limits", () => {
  const { node } = fieldAt({ layers: [{ look: {} }] }, "layers", 0, "look", "alpha");
  const as = (name, value) =>
    convert(
      schema,
      node,
      value,
      kindsOf(schema, node).find((kind) => kind.name === name),
      String,
    );
  assert.deepEqual(as("range", 1), [0.75, 1]);
  assert.deepEqual(as("curve", [0.2, 0.4]), { from: 0.3, to: 0.3 });
  assert.equal(as("number", { keys: [[0, 0.5]] }), 0.5);
});

test("a slider spans its value with room to grow, and stays within the limits", () => {
  assert.deepEqual(sliderScale({ minimum: 0, maximum: 1e6 }, [700]), { min: 0, max: 1000, step: 5 });
  assert.deepEqual(sliderScale({ minimum: -1, maximum: 1 }, [0.1]), { min: -1, max: 1, step: 0.005 });
  assert.deepEqual(sliderScale({ minimum: 0.0001 }, [0.6]), { min: 0.005, max: 1, step: 0.005 });
  assert.deepEqual(sliderScale({ type: "integer", minimum: 1 }, [2]), { min: 1, max: 10, step: 1 });
  assert.deepEqual(sliderScale({}, [-9.8], "axis"), { min: -20, max: 20, step: 0.1 });
});

test("a curve's keys stay in order, and it keeps its short form while it can", () => {
  const keys = [
    [0, 1],
    [0.2, 2],
    [1, 3],
  ];
  assert.deepEqual([timeBetween(keys, 0, 0.9), timeBetween(keys, 1, 0.456), emptiestTime(keys)], [0.2, 0.46, 0.6]);
  assert.deepEqual(withKeys({ from: 0, to: 0, ease: "in" }, [keys[0], ...keys.slice(2)]), { from: 1, to: 3, ease: "in" });
  assert.deepEqual(withKeys({ from: 0, to: 0 }, keys), { keys });
  assert.deepEqual(segmentAt({ from: 1, to: 3, ease: "in" }, 0.5), { from: 1, to: 3, share: 0.25 });
});

test("one gesture is one step of undo, until a pause", () => {
  const history = new UndoHistory("a");
  for (const change of [
    ["b", "drag", 0],
    ["c", "drag", 700],
    ["d", "drag", 1600],
    ["e", null, 1601],
    ["f", null, 1602],
  ]) {
    history.record(...change);
  }
  const step = (direction) => (history.step(direction), history.text);
  assert.deepEqual([-1, -1, -1, -1, -1, 1].map(step), ["e", "d", "c", "a", "a", "c"]);
  history.record("g", "drag", 1603);
  assert.deepEqual([1, -1].map(step), ["g", "c"]);
});

test("a shell hands curl exactly what was meant", () => {
  const body = { labels: { note: 'it\'s "$HOME" `id` \\n ! *\n' } };
  const url = "http://[::1]:7878/v1/scenes?a=1&b=2";
  const command = curlCommand({ method: "PUT", url, body, needsToken: true });
  const script = `curl() { printf '%s\\0' "$@"; }; SPARKCAST_TOKEN='a b'; ${command}`;
  const words = execFileSync("sh", ["-c", script], { encoding: "utf8" }).split("\0").slice(0, -1);
  assert.deepEqual(words, [
    "-X",
    "PUT",
    url,
    "--globoff",
    "-H",
    "Authorization: Bearer a b",
    "-d",
    JSON.stringify(body),
  ]);
});

test("a file's name becomes one that the server takes, and that no other file gets", () => {
  const long = "x".repeat(80);
  const files = ["my logo.PNG", "星.png", "月.png", "má.png", "ma.png", "a+.png", "a.png", `${long}1`, `${long}2`];
  const names = files.map((it) => nameOfFile(it, "texture"));
  for (const name of names) assert.match(name, NAME);
  assert.equal(new Set(names).size, files.length);
  assert.equal(names[0], "my-logo");
  assert.equal(nameOfFile("má.png".normalize("NFD"), "texture"), names[3]);
  assert.equal(freeName("a", ["a", "a-2"]), "a-3");
  assert.match(freeName(names.at(-1), names), NAME);
});

test("timers are read from the announced windows", () => {
  const windows = [
    { from: 100, until: 160 },
    { from: 220, until: NEVER },
  ];
  const textAt = (now, state = "awake") => describeTimer({ state, start_tick: 100 }, windows, now).text;
  const expected = ["Starts in 1.0 s", "Sleeps in 0.5 s", "Wakes in 1.0 s", "Awake", "Paused"];
  assert.deepEqual([textAt(40), textAt(130), textAt(160), textAt(220), textAt(130, "paused")], expected);
  assert.equal(stripPath(windows, 430), "M0 0h30v1H0zM90 0h270v1H90z");
});

test("a camera made from a view sees what the view saw", () => {
  const [view, size] = [
    { center: [1, 2, 3], height: 8, yaw: 0.5, pitch: -0.3, distance: 1.6 },
    { width: 16, height: 9 },
  ];
  const camera = { type: "perspective", ...cameraOfView("3D", view, { y_down: true }) };
  const [before, after] = [view, sceneCamera({ camera, y_down: true }, size)].map((it) => lensOf(it, size));
  assert.deepEqual(after.center, before.center);
  before.rows.flat().forEach((part, index) => assert.ok(Math.abs(part - after.rows.flat()[index]) < 1e-3));
});

test("children follow a layer that gains or loses its name, but not one that moves or shares its name", () => {
  const parent = (layer) => ({ name: "parent", on_death: [{ layer }] });
  const change = (layers, index, layer) => new Renamer().follow(layers, layers.with(index, layer));
  assert.deepEqual(change([parent("1"), {}], 1, { name: "a" }), [parent("a"), { name: "a" }]);
  assert.deepEqual(change([parent("a"), { name: "a" }], 1, {}), [parent("1"), {}]);
  assert.deepEqual(change([parent("a"), { name: "a" }, { name: "a" }], 2, { name: "b" })[0], parent("a"));
  const layers = [parent("a"), { name: "a" }];
  assert.deepEqual(new Renamer().follow(layers, layers.toReversed()), layers.toReversed());
});

test("a visitor's refusal has no pointer", () => {
  assert.equal(commandRefusal({ status: 422, message: "/effect: there is no such effect" }), "there is no such effect");
});
