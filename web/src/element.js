// `<spark-cast>`: a click-through layer over a page.

import { parseCamera } from "./options.js";
import { OVERLAY_STYLE } from "./screen.js";

/** @import { Backend, Sparkcast, SparkcastElement } from "../sparkcast.js" */

/** It does nothing outside a browser, or a second time. @param {typeof import("../sparkcast.js").connect} connect */
export function defineElement(connect) {
  if (!globalThis.customElements || customElements.get("spark-cast")) return;
  // A host's Content-Security-Policy allows a constructed sheet, and its own rules override `:host`.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`:host{${OVERLAY_STYLE};display:block}:host([hidden]){display:none}`);
  sheet.insertRule("canvas{display:block;width:100%;height:100%}");

  /** @implements {SparkcastElement} */
  class SparkCast extends HTMLElement {
    static observedAttributes = ["src", "token", "name", "backend", "camera", "preload"];
    /** @type {Sparkcast | undefined} */
    #cast;
    /** The attributes that `#cast` was made with. */
    #identity = "";
    #root = this.attachShadow({ mode: "open" });

    get sparkcast() {
      return this.#cast;
    }

    connectedCallback() {
      this.#root.adoptedStyleSheets = [sheet];
      this.#reconcile();
    }

    disconnectedCallback() {
      // One that is only being moved keeps its connection.
      queueMicrotask(() => this.#reconcile());
    }

    /** @param {string} name @param {string | null} _ @param {string | null} value */
    attributeChangedCallback(name, _, value) {
      if (this.#reconcile()) return;
      if (name === "token" && value) this.#cast?.renew(value);
      if (name === "camera") this.#cast?.setCamera(this.#camera());
      if (name === "preload") this.#preload();
    }

    #preload() {
      this.#cast?.preload(this.getAttribute("preload")?.match(/\S+/g) ?? []).catch(({ status, message }) => {
        // Any other failure is in the connection's status.
        if (status) console.warn(`Sparkcast cannot preload: ${message}`);
      });
    }

    #camera() {
      return parseCamera(this.getAttribute("camera"));
    }

    /** Makes the connection that the attributes ask for, and says whether that is a new one. */
    #reconcile() {
      const [src, token, name, backend] = SparkCast.observedAttributes.map((it) => this.getAttribute(it) || undefined);
      const identity = this.isConnected && src ? [src, name, backend].join(" ") : "";
      if (identity === this.#identity) return false;
      this.#cast?.destroy();
      [this.#cast, this.#identity] = [undefined, ""];
      this.#root.replaceChildren();
      if (!identity || !src) return true;
      // A canvas keeps its first kind of context, so each connection gets its own.
      const canvas = this.#root.appendChild(document.createElement("canvas"));
      canvas.ariaHidden = "true";
      const chosen = /** @type {Backend | undefined} */ (backend);
      this.#cast = connect(src, { canvas, transparent: true, token, name, backend: chosen, camera: this.#camera() });
      this.#identity = identity;
      this.#preload();
      return true;
    }
  }
  customElements.define("spark-cast", SparkCast);
}
