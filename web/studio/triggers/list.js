// The triggers by scene, each scene's with its queue.

import { poll } from "../scenes/polling.js";
import { button, iconButton } from "../ui/buttons.js";
import { copy } from "../ui/clipboard.js";
import { h, keyedList, setChildren, setText } from "../ui/dom.js";
import { draftedTriggers, hasDraft } from "./draft.js";
import { describeAction, listTriggers, pageOf } from "./library.js";
import { openNewTrigger } from "./new.js";
import { openObsAddress, overlayScene, setUpOverlay } from "./overlay.js";
import { Queue } from "./queue.js";
import { SIGNERS } from "./signature.js";

/** @import { Trigger } from './library.js' */

/** @param {Trigger} trigger */
function triggerCard(trigger) {
  const [action, badges] = [h("p"), h("div", { class: "badges" })];
  const link = h("a", { href: pageOf(trigger) }, h("h3", {}, trigger.name), action, badges);
  const copier = iconButton("copy", `Copy the address of ${trigger.name}`, () =>
    copy(location.origin + trigger.url, "the address"),
  );
  /** @param {Trigger} now */
  function update(now) {
    trigger = now;
    copier.hidden = !now.url;
    const signer = now.signature && `Signed by ${SIGNERS[now.signature.type] ?? now.signature.type}`;
    const queued = now.queue && "Uses the queue";
    const notes = [hasDraft(now) && "Unsaved", queued, signer].filter((it) => typeof it === "string");
    setText(action, describeAction(now));
    if (badges.textContent === notes.join("")) return;
    setChildren(
      badges,
      notes.map((text) => h("span", { class: text === "Unsaved" ? "badge warm" : "badge" }, text)),
    );
  }
  return { element: h("li", { class: "card trigger-card" }, link, copier), update };
}

/** @param {string} scene @param {Queue} queue */
function sceneSection(scene, queue) {
  const cards = h("ul", { class: "cards wide", "aria-label": "Triggers" });
  const showCards = keyedList(cards, (/** @type {Trigger} */ it) => it.name, triggerCard);
  const buttons = [
    h("a", { class: "button", href: `#/scenes/${scene}` }, "Open the scene"),
    button("Address for OBS", () => openObsAddress(scene)),
  ];
  const header = h("header", {}, h("h2", {}, scene), h("div", { class: "buttons" }, buttons));
  const element = h("section", { class: "trigger-scene", "aria-label": scene }, header, cards, queue.element);
  return { element, update: (/** @type {[string, Trigger[]]} */ [, triggers]) => showCards(triggers) };
}

/** @param {AbortSignal} signal @param {string} [only] The one scene to show. */
export async function triggerListPage(signal, only) {
  const sections = h("div");
  const advice = "“Set up an overlay” makes a scene for OBS, with an alert that spells each new follower’s name.";
  const empty = h("div", { class: "empty outlined" }, h("h2", {}, "No triggers yet"), h("p", {}, advice));
  const failure = h("p", { class: "fault", role: "alert" });
  /** @type {Map<string, Queue>} */
  const queues = new Map();
  /** @type {Trigger[]} */
  let triggers = [];
  const showScenes = keyedList(
    sections,
    (/** @type {[string, Trigger[]]} */ [scene]) => scene,
    ([scene]) => sceneSection(scene, /** @type {Queue} */ (queues.get(scene))),
  );

  async function read() {
    const stored = await listTriggers(only);
    const isDeleted = (/** @type {Trigger} */ drafted) => !stored.some((it) => pageOf(it) === pageOf(drafted));
    triggers = [...stored, ...draftedTriggers().filter((it) => it.scene === (only ?? it.scene) && isDeleted(it))];
    // Alerts outlast their trigger, so a queue is watched until it is empty.
    const busy = [...queues].filter(([, queue]) => !queue.isEmpty).map(([scene]) => scene);
    const watched = new Set([...triggers.filter((it) => it.queue).map((it) => it.scene), ...busy]);
    const scenes = [...new Set([...triggers.map((it) => it.scene), ...busy])].sort();
    for (const scene of scenes.filter((it) => !queues.has(it))) {
      queues.set(scene, new Queue(scene, () => refresh()));
      watched.add(scene);
    }
    await Promise.all([...watched].map((scene) => queues.get(scene)?.read()));
    for (const [scene, queue] of queues)
      queue.element.hidden = queue.isEmpty && !triggers.some((it) => it.scene === scene && it.queue);
    showScenes(scenes.map((scene) => [scene, triggers.filter((it) => it.scene === scene)]));
    empty.hidden = scenes.length > 0;
  }

  await read();
  const refresh = poll(read, (text) => setText(failure, text), signal);
  const scene = only ?? overlayScene();
  const about = "A secret address that plays an effect when a service or a button calls it.";
  const heading = h("div", {}, h("h1", {}, only ? `Triggers of “${only}”` : "Triggers"), h("p", {}, about));
  const buttons = [
    button("Set up an overlay", () => setUpOverlay(scene).then(refresh)),
    button("New trigger", () => openNewTrigger(scene, triggers), { icon: "plus", look: "primary" }),
  ];
  return h("div", { class: "listing triggers" }, h("header", {}, heading, buttons), failure, sections, empty);
}
