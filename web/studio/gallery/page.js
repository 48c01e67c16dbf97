// The gallery: stored effects and unsaved ones first, and then the built-in ones.

import { call, listEffects } from "../api.js";
import { discardDrafts, draftToResume, storedDrafts } from "../editor/draft-store.js";
import { FIRST_LAYER, readSaved, startNew, textOf } from "../editor/library.js";
import { takeFiles } from "../imports.js";
import { counted } from "../names.js";
import { Player } from "../preview/player.js";
import { requestPreview } from "../preview/source.js";
import { chooseFiles } from "../assets.js";
import { button, icon, iconButton } from "../ui/buttons.js";
import { copyAsCurl } from "../ui/clipboard.js";
import { ask } from "../ui/dialogs.js";
import { h, keyedList, prefersStillness, setText } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { toast } from "../ui/toasts.js";
import { PICTURE_SETTINGS, Pictures } from "./pictures.js";

/** @import { EffectSummary } from '../api.js' */

/** @typedef {EffectSummary & {isStored: boolean, hasDraft: boolean}} Entry */

/** A pointer that only passes over a card starts nothing. */
const HOVER_MS = 250;
const MAX_HOVER_PARTICLES = 200_000;

/** @returns {Promise<Entry[]>} */
async function listEntries() {
  const [effects, drafts] = [await listEffects(), [...new Set(storedDrafts().map(({ name }) => name))]];
  const unsaved = drafts.filter((name) => !effects.some((it) => it.name === name));
  const entries = [
    ...unsaved.map((name) => ({ name, built_in: false, peak_particles: 0, isStored: false, hasDraft: true })),
    ...effects.map((it) => ({ ...it, isStored: true, hasDraft: drafts.includes(it.name) })),
  ];
  return entries.sort((one, other) => Number(one.built_in) - Number(other.built_in));
}

/**
 * Plays the effect over its picture while a mouse rests on it.
 * @param {HTMLElement} picture @param {string} name @param {AbortSignal} signal
 */
function playOnHover(picture, name, signal) {
  picture.addEventListener("pointerenter", ({ pointerType }) => {
    if (pointerType !== "mouse" || prefersStillness()) return;
    const hover = new AbortController();
    picture.addEventListener("pointerleave", () => hover.abort(), { once: true });
    signal.addEventListener("abort", () => hover.abort(), { signal: hover.signal });
    setTimeout(async () => {
      // The still picture stays if there is no preview.
      const preview = hover.signal.aborted ? null : await requestPreview(name, PICTURE_SETTINGS).catch(() => null);
      if (!preview || hover.signal.aborted) return;
      const player = new Player(hover.signal);
      const layer = h("div", { class: "motion" }, player.canvas);
      player.onFrame = () => layer.classList.toggle("shown", player.hasDrawn);
      hover.signal.addEventListener("abort", () => layer.remove());
      picture.append(layer);
      player.load(preview);
    }, HOVER_MS);
  });
}

/** @param {Entry} entry @param {() => Promise<void>} refresh */
function actionsOf({ name, built_in, isStored, hasDraft }, refresh) {
  async function duplicate() {
    const saved = await readSaved(name);
    const text = (draftToResume(name, saved) ?? saved)?.text;
    if (text) await startNew("Duplicate", name, text);
    else toast(`“${name}” has been deleted`, true);
  }

  /** @param {string} question @param {string} action */
  async function remove(question, action) {
    const drafts = storedDrafts(name);
    if (!(await ask(question, "This cannot be undone.", { [action]: "danger" }))) return;
    if (action === "Delete") await call("DELETE", `/v1/effects/${name}`);
    else discardDrafts(drafts);
    await refresh();
    document.querySelector("main")?.focus();
  }

  return withMenu(iconButton("more", `Actions for ${name}`), () => [
    { label: "Duplicate", choose: duplicate },
    isStored && {
      label: "Copy as curl",
      hint: "Starts it in a scene",
      choose: () => copyAsCurl("POST", "/v1/scenes/main/emitters", { effect: name }),
    },
    hasDraft && {
      label: "Discard changes",
      isDanger: true,
      choose: () => remove(`Discard your changes to “${name}”?`, "Discard"),
    },
    isStored && !built_in && { label: "Delete", isDanger: true, choose: () => remove(`Delete “${name}”?`, "Delete") },
  ]);
}

/** @param {AbortSignal} signal */
export async function galleryPage(signal) {
  let entries = await listEntries();
  const pictures = new Pictures(signal);
  const cards = h("ul", { class: "cards", "aria-label": "Effects" });
  const none = h("p", { class: "empty", role: "status" });
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the effects",
    oninput: showCards,
  });

  /** @param {Entry} entry */
  function card(entry) {
    const { name, built_in, peak_particles, isStored, hasDraft } = entry;
    const picture = isStored ? pictures.of(entry) : h("div", { class: "picture missing" });
    if (isStored && peak_particles <= MAX_HOVER_PARTICLES) playOnHover(picture, name, signal);
    const badge =
      (hasDraft || !built_in) &&
      h("span", { class: hasDraft ? "badge warm" : "badge" }, hasDraft ? "Unsaved" : "Stored");
    const size = isStored ? counted(peak_particles, "particle") : "Only in this browser";
    const link = h(
      "a",
      { href: `#/effects/${name}` },
      picture,
      h("div", { class: "caption" }, h("h2", {}, name), h("p", {}, size)),
      badge,
    );
    return { element: h("li", { class: "card" }, link, actionsOf(entry, refresh)), update() {} };
  }

  const showEntries = keyedList(cards, JSON.stringify, card);

  function showCards() {
    const wanted = search.value.trim();
    const matches = entries.map(({ name }) => name.toLowerCase().includes(wanted.toLowerCase()));
    showEntries(entries);
    matches.forEach((isMatch, index) => cards.children[index].toggleAttribute("hidden", !isMatch));
    setText(none, matches.includes(true) ? "" : `No effect is called “${wanted}”.`);
  }

  async function refresh() {
    entries = await listEntries();
    showCards();
  }

  showCards();
  const start = async () => startNew("New effect", "untitled", await textOf({ version: 1, layers: [FIRST_LAYER] }));
  const heading = h("div", {}, h("h1", {}, "Effects"), h("p", {}, "Save one, and it changes on every screen."));
  const tools = [
    h("label", { class: "search" }, icon("search"), search),
    button("Import", () => chooseFiles("", takeFiles), { icon: "upload" }),
    button("New effect", start, { icon: "plus", look: "primary" }),
  ];
  return h("div", { class: "listing" }, h("header", {}, heading, tools), cards, none);
}
