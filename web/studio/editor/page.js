// The editor of an effect: controls, preview and JSON around one draft.

import { assetEvents, listAllAssets } from "../assets.js";
import { lineAt, spanOf } from "../json/parse.js";
import { button, iconButton } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { tabList } from "../ui/tabs.js";
import { ControlsPane } from "./controls.js";
import { EFFECTS, effectSchema, readSaved } from "./library.js";
import { withRenamesFollowed } from "./renames.js";
import { openDraft, Workbench } from "./workbench.js";

/** @import { Problem } from '../api.js' */
/** @import { Schema } from '../form/schema.js' */
/** @import { Draft } from './draft.js' */

/** @param {string[]} warnings An import's. */
function warningsBanner(warnings) {
  const list = h(
    "ul",
    { "aria-label": "Warnings", tabindex: 0 },
    warnings.map((text) => h("li", {}, text)),
  );
  const content = h("div", {}, h("strong", {}, "Not all of the file came across"), list);
  const element = h(
    "div",
    { class: "banner" },
    content,
    iconButton("close", "Dismiss", () => element.remove()),
  );
  return warnings.length > 0 && element;
}

class Editor {
  /** Offered rather than done, since the text must not change under someone who is typing. */
  #mend = button("Use the new name", () => this.draft.setText(this.#mendedText(), "rename"), { look: "quiet" });

  /** @param {Draft} draft @param {Schema} schema @param {ControlsPane['assets']} assets @param {AbortSignal} signal */
  constructor(draft, schema, assets, signal) {
    this.draft = draft;
    this.bench = new Workbench(draft, EFFECTS, this, signal);
    const { banner, code, preview } = this.bench;
    banner.before(warningsBanner(draft.warnings) || "");
    banner.append(this.#mend);
    this.controls = new ControlsPane(draft, schema);
    this.controls.assets = assets;
    this.controls.onTab = (pointer) => code.reveal(lineAt(draft.text, spanOf(draft.spans, pointer).start));
    this.panes = tabList("Edit with", ["Controls", "JSON"], 0, (index) =>
      this.element.classList.toggle("shows-code", index === 1),
    );
    const parts = [this.bench.toolbar(), preview.element, this.panes.element, this.controls.element, code.element];
    this.element = h("div", { class: "editor" }, parts);
    const onAssets = async () => {
      this.controls.assets = await listAllAssets();
      this.bench.follow("assets");
    };
    assetEvents.addEventListener("change", onAssets, { signal });
    this.bench.follow("server");
  }

  /** @param {string} source */
  follow(source) {
    this.bench.code.show(this.draft.text);
    if (source !== "controls") this.controls.rebuild();
  }

  /** @param {Problem | null} problem */
  showProblem(problem) {
    this.controls.showProblem(problem);
    this.#mend.hidden = !problem || this.#mendedText() === this.draft.text;
  }

  revealProblem() {
    if (this.draft.syntaxError) this.panes.choose(1);
    if (this.draft.syntaxError || !this.controls.element.offsetParent) this.bench.code.fault.click();
    else this.controls.revealProblem();
  }

  #mendedText() {
    return withRenamesFollowed(this.draft.goodText ?? this.draft.text, this.draft.text);
  }
}

/** @param {AbortSignal} signal @param {string} name */
export async function editorPage(signal, name) {
  const [schema, saved, assets] = await Promise.all([effectSchema(), readSaved(name), listAllAssets()]);
  signal.throwIfAborted();
  return new Editor(openDraft(EFFECTS, name, saved), schema, assets, signal).element;
}
