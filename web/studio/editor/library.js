// Starting, reading and saving effects and shows.

import { call, etagOf, Problem, readDefinition, send, unchangedSince } from "../api.js";
import { Schema } from "../form/schema.js";
import { formatJson } from "../json/format.js";
import { counted, freeName } from "../names.js";
import { randomId } from "../storage.js";
import { ask, askName } from "../ui/dialogs.js";
import { toast } from "../ui/toasts.js";
import { storedDrafts, storeDraft } from "./draft-store.js";

/** @import { Draft, Saved } from './draft.js' */
/** @import { Noun } from './draft-store.js' */

/**
 * What sets the effects and the shows apart here.
 * @typedef {object} Library
 * @property {Noun} noun
 * @property {(definition: any) => string | Promise<string>} textOf
 * @property {(draft: Draft, answer: any) => void | Promise<void>} onSaved Says so, and sees to what follows from it.
 */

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

/** @type {Library} */
export const EFFECTS = {
  noun: "effect",
  textOf,
  onSaved(_, { edited_emitters: edited, unedited_emitters: unedited, reasons }) {
    toast(edited ? `Saved, and changed ${counted(edited, "running emitter")}` : "Saved");
    if (unedited) toast(`${counted(unedited, "emitter")} kept the old version: ${reasons.join("; ")}`, true);
  },
};

/** @param {Library} library @returns {Promise<{name: string, built_in: boolean}[]>} */
async function listStored({ noun }) {
  return (await call("GET", `/v1/${noun}s`))[`${noun}s`];
}

/** @param {string} name @returns {Promise<Saved | null>} */
export async function readSaved(name, library = EFFECTS) {
  const stored = await readDefinition(`${library.noun}s`, name);
  return stored && { text: await library.textOf(stored.definition), etag: stored.etag };
}

export async function takenNames(library = EFFECTS) {
  return [...(await listStored(library)), ...storedDrafts(undefined, library.noun)].map(({ name }) => name);
}

/** Opens a new, unsaved one. @param {string} name @param {string} text @param {string[]} [warnings] */
export function openNew(name, text, warnings, { noun } = EFFECTS) {
  storeDraft({ noun, name, id: randomId(), text, etag: null, warnings });
  location.hash = `#/${noun}s/${name}`;
}

/** Likewise, after asking for its name. @param {string} title @param {string} suggestion @param {string} text */
export async function startNew(title, suggestion, text, library = EFFECTS) {
  const taken = await takenNames(library);
  const name = await askName(title, "Create", freeName(suggestion, taken), taken);
  if (name) openNew(name, text, [], library);
}

/** @param {Draft} draft @param {Library} library @param {string | null} etag */
async function put(draft, library, etag) {
  const { name, text, value } = draft;
  // It may have been edited since the save was asked for, and then `value` is that of an earlier text.
  if (draft.syntaxError) return toast("Not saved: the JSON does not parse");
  const response = await send("PUT", `/v1/${draft.noun}s/${name}`, { body: value, headers: unchangedSince(etag) });
  const answer = await response.json();
  draft.rebase({ text, etag: etagOf(response) });
  await library.onSaved(draft, answer);
}

/**
 * Stores a draft under a name that it asks for, and opens that. What it began as stays.
 * @param {Draft} draft @param {Library} library
 */
export async function saveAs(draft, library) {
  const [taken, page] = [await takenNames(library), location.hash];
  const name = await askName("Save as", "Save", freeName(draft.name, taken), taken);
  if (!name) return;
  const { text, value, syntaxError } = draft;
  if (syntaxError) return toast("Not saved: the JSON does not parse");
  try {
    await send("PUT", `/v1/${draft.noun}s/${name}`, { body: value, headers: unchangedSince(null) });
  } catch (error) {
    if (!(error instanceof Problem && error.status === 412)) throw error;
    throw new Problem(412, { detail: `Not saved: someone has just taken the name “${name}”.` });
  }
  toast(`Saved as “${name}”`);
  // Whoever has gone on working meanwhile stays where they are.
  if (draft.text !== text) return;
  draft.forget();
  if (location.hash === page) location.hash = `#/${draft.noun}s/${name}`;
}

/** Saves a draft, but asks before it takes a built-in one's place. @param {Draft} draft @param {Library} library */
export async function save(draft, library) {
  const isBuiltIn = (await listStored(library)).some((it) => it.name === draft.name && it.built_in);
  if (!isBuiltIn) return replace(draft, library, draft.etag);
  const answer = await ask(
    `Replace the built-in ${draft.noun} “${draft.name}”?`,
    "Yours would stand in its place in every scene, until you delete it.",
    { Replace: "danger", "Save as…": "primary" },
  );
  if (answer) await (answer === "Replace" ? replace(draft, library, draft.etag) : saveAs(draft, library));
}

/**
 * If someone else has changed it, this asks what to do.
 * @param {Draft} draft @param {Library} library @param {string | null} etag
 */
async function replace(draft, library, etag) {
  try {
    return await put(draft, library, etag);
  } catch (error) {
    if (!(error instanceof Problem && error.status === 412)) throw error;
  }
  const theirs = await readSaved(draft.name, library);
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
    await replace(draft, library, theirs?.etag ?? null);
  }
}
