// Files that are dropped on the studio.

import { takeFiles } from "./imports.js";

export function acceptDrops() {
  // Entering a child comes before leaving its parent, so only a count says when the drag has gone.
  let depth = 0;

  /** @param {DragEvent} event */
  function follow(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    depth = { dragenter: depth + 1, dragleave: Math.max(depth - 1, 0), drop: 0 }[event.type] ?? depth;
    document.body.classList.toggle("dropping", depth > 0);
    if (event.type === "drop") takeFiles([...event.dataTransfer.files]);
  }

  for (const type of /** @type {const} */ (["dragenter", "dragover", "dragleave", "drop"]))
    addEventListener(type, follow);
}
