// Starting, reading and saving effects.

import { call, etagOf, listEffects, Problem, readEffect, send, unchangedSince } from "../api.js";
import { Schema } from "../form/schema.js";
import { formatJson } from "../json/format.js";
import { counted, freeName } from "../names.js";
import { randomId } from "../storage.js";
import { ask, askName } from "../ui/dialogs.js";
import { toast } from "../ui/toasts.js";
import { storedDrafts, storeDraft } from "./draft-store.js";

/** @import { Draft, Saved } from './draft.js' */

export const FIRST_LAYER = {
  name: "sparks",
  emit: { rate: 400 },
  life: [1, 1.8],
  init: [{ type: "velocity", spread: 25, speed: [4, 7] }],
  update: [{ type: "gravity", acceleration: [0, -6] }],
  look: { size: { from: 0.18, to: 0.04 }, color: { from: "#ffd27a", to: "#ff3d6e00" }, brightness: 2, blend: "add" },
};

/** @type {Schema | undefined} */
let schema;

export async function effectSchema() {
  return (schema ??= new Schema(await call("GET", "/effect.schema.json")));
}

/** @param {any} definition */
export async function textOf(definition) {
  return formatJson((await effectSchema()).ordered(definition));
}

/** @param {string} name @returns {Promise<Saved | null>} */
export async function readSaved(name) {
  const stored = await readEffect(name);
  return stored && { text: await textOf(stored.definition), etag: stored.etag };
}

export async function takenNames() {
  return [...(await listEffects()), ...storedDrafts()].map(({ name }) => name);
}

/** Opens a new, unsaved effect. @param {string} name @param {string} text @param {string[]} [warnings] */
export function openNew(name, text, warnings) {
  storeDraft({ name, id: randomId(), text, etag: null, warnings });
  location.hash = `#/effects/${name}`;
}

/** Likewise, after asking for its name. @param {string} title @param {string} suggestion @param {string} text */
export async function startEffect(title, suggestion, text) {
  const taken = await takenNames();
  const name = await askName(title, "Create", freeName(suggestion, taken), taken);
  if (name) openNew(name, text);
}

/** @param {Draft} draft @param {string | null} etag */
async function put(draft, etag) {
  const { name, text, value } = draft;
  // It may have been edited since the save was asked for, and then `value` is that of an earlier text.
  if (draft.syntaxError) return toast("Not saved: the JSON does not parse");
  const response = await send("PUT", `/v1/effects/${name}`, { body: value, headers: unchangedSince(etag) });
  const { edited_emitters: edited, unedited_emitters: unedited, reasons } = await response.json();
  draft.rebase({ text, etag: etagOf(response) });
  toast(edited ? `Saved, and changed ${counted(edited, "running emitter")}` : "Saved");
  if (unedited) toast(`${counted(unedited, "emitter")} kept the old version: ${reasons.join("; ")}`, true);
}

/** Stores a draft under a name that it asks for, and opens that. The effect that it began as stays. @param {Draft} draft */
export async function saveAs(draft) {
  const [taken, page] = [await takenNames(), location.hash];
  const name = await askName("Save as", "Save", freeName(draft.name, taken), taken);
  if (!name) return;
  const { text, value, syntaxError } = draft;
  if (syntaxError) return toast("Not saved: the JSON does not parse");
  try {
    await send("PUT", `/v1/effects/${name}`, { body: value, headers: unchangedSince(null) });
  } catch (error) {
    if (!(error instanceof Problem && error.status === 412)) throw error;
    throw new Problem(412, { detail: `Not saved: someone has just taken the name “${name}”.` });
  }
  toast(`Saved as “${name}”`);
  // Whoever has gone on working meanwhile stays where they are.
  if (draft.text !== text) return;
  draft.forget();
  if (location.hash === page) location.hash = `#/effects/${name}`;
}

/** Saves a draft, but asks before it takes a built-in effect's place. @param {Draft} draft */
export async function save(draft) {
  if (!(await listEffects()).some((it) => it.name === draft.name && it.built_in)) return replace(draft, draft.etag);
  const answer = await ask(
    `Replace the built-in effect “${draft.name}”?`,
    "Yours would stand in its place in every scene, until you delete it.",
    { Replace: "danger", "Save as…": "primary" },
  );
  if (answer) await (answer === "Replace" ? replace(draft, draft.etag) : saveAs(draft));
}

/** If someone else has changed the effect, it asks what to do. @param {Draft} draft @param {string | null} etag */
async function replace(draft, etag) {
  try {
    return await put(draft, etag);
  } catch (error) {
    if (!(error instanceof Problem && error.status === 412)) throw error;
  }
  const theirs = await readSaved(draft.name);
  if (theirs?.text === draft.text) return draft.rebase(theirs);
  const answer = theirs
    ? await ask(
        `Someone else has changed “${draft.name}”`,
        "Saving would overwrite their version. If you load theirs, undo brings yours back.",
        { "Load theirs": "", Overwrite: "danger" },
      )
    : await ask(`Someone has deleted “${draft.name}”`, "You can store it again.", { "Store it": "primary" });
  if (theirs && answer === "Load theirs") {
    draft.rebase(theirs);
    draft.setText(theirs.text, "server");
  } else if (answer) {
    await replace(draft, theirs?.etag ?? null);
  }
}
