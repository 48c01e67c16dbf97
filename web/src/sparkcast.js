// The public module. Importing it also defines `<spark-cast>`.

import { defineElement } from "./element.js";
import { publicFace } from "./face.js";
import { LiveScene } from "./live.js";

/** @type {typeof import("../sparkcast.js").connect} */
export const connect = (url, options) => publicFace(new LiveScene(url, options));

defineElement(connect);
