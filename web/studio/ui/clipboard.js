// Copying, also on plain http, where browsers have no `navigator.clipboard`.

import { curlCommand } from "../curl.js";
import { currentToken } from "../session.js";
import { openDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { toast } from "./toasts.js";

/** @param {string} text */
function copyBySelection(text) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  const holder = h("textarea", { class: "unseen", readonly: true }, text);
  // All outside a modal dialog is inert, and cannot be selected.
  (document.querySelector("dialog[open]") ?? document.body).append(holder);
  holder.select();
  const isCopied = document.execCommand("copy");
  holder.remove();
  focused?.focus();
  return isCopied;
}

/** Where no way works, it shows the text for copying by hand. @param {string} text @param {string} what */
export async function copy(text, what) {
  const isCopied =
    navigator.clipboard &&
    (await navigator.clipboard.writeText(text).then(
      () => true,
      () => false,
    ));
  if (isCopied || copyBySelection(text)) return toast(`Copied ${what}`);
  const holder = h("textarea", { readonly: true, rows: 6, "aria-label": what }, text);
  openDialog(`Copy ${what}`, holder);
  holder.select();
}

/** @param {string} method @param {string} path @param {unknown} [body] */
export function copyAsCurl(method, path, body) {
  const command = curlCommand({ method, url: location.origin + path, body, needsToken: !!currentToken() });
  return copy(command, "the curl command");
}
