// The released names, against the code, the types and the reference. Pages rely on them: add, and never remove.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { defineElement } from "../src/element.js";
import { EVENT_TYPES, publicFace } from "../src/face.js";
import { checkOptions, readCamera } from "../src/options.js";
import { optionsOf } from "../view/query.js";

const RELEASED = {
  options: "canvas transparent token name backend camera loop paused allParticles tile offset",
  members: `ready status deviceProblem paused spawn move stop send preload renew on putSolid moveSolid removeSolid putForce
    setCamera setLight setAnchor toWorld toScreen render checksumAt destroy`,
  events: "status connected frame particle missed audit preload",
  attributes: "src token name backend camera preload",
  query: "token transparent camera ortho effect name backend paused all-particles tile bezel offset",
};

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const released = (kind) => RELEASED[kind].split(/\s+/).sort();
const assertReleased = (kind, names) => assert.deepEqual([...new Set(names)].sort(), released(kind));

/** The members of an interface in the types. */
function declared(name) {
  const body = read("../sparkcast.d.ts").split(`export interface ${name} `)[1].split("\n}")[0];
  return [...body.matchAll(/^ {2}(?:readonly )?(\w+)/gm)].map(([, member]) => member);
}

test("a connection has the released options, members and events", () => {
  assertReleased("options", declared("Options"));
  assertReleased("members", declared("Sparkcast"));
  assertReleased("members", Reflect.ownKeys(publicFace({})));
  assertReleased("events", declared("Events"));
  assertReleased("events", EVENT_TYPES);
});

test("a connection takes each released option, and refuses any other", () => {
  checkOptions(Object.fromEntries(released("options").map((name) => [name, undefined])));
  const checking = (options) => () => checkOptions(options);
  assert.throws(checking({ transparant: true }), /^TypeError: expected an option among canvas, .* "transparant"$/);
  assert.throws(checking({ tile: { columns: 2, rows: 1, column: 0, row: 0, bezels: [4, 4] } }), /not "bezels"$/);
  for (const wrong of [null, "token"]) assert.throws(checking(wrong), /expected an object of options/);
});

test("the element has the released attributes, and one property", () => {
  const defined = new Map();
  Object.assign(globalThis, {
    customElements: { get() {}, define: (tag, type) => defined.set(tag, type) },
    CSSStyleSheet: class {
      replaceSync() {}
      insertRule() {}
    },
    HTMLElement: class {
      attachShadow() {}
    },
  });
  defineElement();
  const Element = defined.get("spark-cast");
  assertReleased("attributes", Element.observedAttributes);
  const names = [...Reflect.ownKeys(Element.prototype), ...Reflect.ownKeys(new Element())];
  const own = names.filter((name) => !/^constructor$|Callback$/.test(name));
  assert.deepEqual([own, declared("SparkcastElement")], [["sparkcast"], ["sparkcast"]]);
});

test("the page reads the released parameters", () => {
  const asked = ["token"];
  optionsOf({ get: (name) => (asked.push(name), null) });
  assertReleased("query", asked);
});

test("the page's camera is a height, pixels or JSON, and nothing else", () => {
  const cameraOf = (query) => readCamera(optionsOf(new URLSearchParams(query)).camera);
  assert.deepEqual(cameraOf("ortho=20"), cameraOf('camera={"height":20}'));
  assert.deepEqual(cameraOf("camera=pixels"), { type: "pixels" });
  for (const wrong of ["ortho", "ortho=-1", "ortho=Infinity", "ortho=2&camera=pixels", "camera=20", "camera={"]) {
    assert.throws(() => cameraOf(wrong), /^TypeError: expected /, wrong);
  }
});

test("the reference has every released name in a table", () => {
  const reference = read("../../docs/browser.md");
  const heads = { options: "Option", members: "Member", events: "Event", attributes: "Attribute", query: "In the" };
  for (const [kind, head] of Object.entries(heads)) {
    const rows = reference.split(`\n| ${head} `)[1].split("\n\n")[0].split("\n");
    const firstCells = rows.map((row) => row.split("|")[1]).join();
    for (const name of released(kind)) assert.match(firstCells, new RegExp(`\`${name}[\`(=]`));
  }
});
