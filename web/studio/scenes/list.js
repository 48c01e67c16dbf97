// All scenes that the token may see.

import { call } from "../api.js";
import { counted, freeName } from "../names.js";
import { button } from "../ui/buttons.js";
import { askName } from "../ui/dialogs.js";
import { h, keyedList, setText } from "../ui/dom.js";
import { poll } from "./polling.js";

/** @param {{name: string}} scene */
function sceneCard({ name }) {
  const figures = ["Emitters", "Viewers", "Particles, at most"].map((label) =>
    h("div", {}, h("dt", {}, label), h("dd")),
  );
  const watched = h("span", { class: "badge good" });
  const link = h(
    "a",
    { href: `#/scenes/${name}` },
    h("header", {}, h("h2", {}, name), watched),
    h("dl", { class: "figures" }, figures),
  );
  /** @param {any} scene */
  function update({ emitters, viewers, reserved_particles, public: isPublic }) {
    [emitters, viewers, reserved_particles].forEach((count, index) =>
      setText(figures[index].children[1], count.toLocaleString("en")),
    );
    watched.hidden = !viewers && !isPublic;
    setText(watched, viewers ? `On ${counted(viewers, "screen")}` : "Public");
  }
  return { element: h("li", { class: "card scene-card" }, link), update };
}

/** @returns {Promise<{name: string}[]>} */
async function listScenes() {
  return (await call("GET", "/v1/scenes")).scenes;
}

async function createScene() {
  const taken = (await listScenes()).map(({ name }) => name);
  const name = await askName("New scene", "Create", freeName("main", taken), taken);
  if (!name) return;
  // A PUT would reset a scene that someone made while the dialog was open.
  if (!(await listScenes()).some((it) => it.name === name)) await call("PUT", `/v1/scenes/${name}`, { bloom: 1 });
  location.hash = `#/scenes/${name}`;
}

/** @param {AbortSignal} signal */
export async function sceneListPage(signal) {
  const cards = h("ul", { class: "cards wide", "aria-label": "Scenes" });
  const hint = "Make one, click to place effects in it, and share its link with any number of screens.";
  const empty = h("div", { class: "empty outlined" }, h("h2", {}, "No scenes yet"), h("p", {}, hint));
  const failure = h("p", { class: "fault", role: "alert" });
  const showScenes = keyedList(cards, (/** @type {{name: string}} */ scene) => scene.name, sceneCard);

  async function refresh() {
    const scenes = await listScenes();
    showScenes(scenes);
    empty.hidden = scenes.length > 0;
  }

  await refresh();
  poll(refresh, (text) => setText(failure, text), signal);
  const heading = h("div", {}, h("h1", {}, "Scenes"), h("p", {}, "All who open a scene see the very same particles."));
  const header = h("header", {}, heading, button("New scene", createScene, { icon: "plus", look: "primary" }));
  return h("div", { class: "listing" }, header, failure, cards, empty);
}
