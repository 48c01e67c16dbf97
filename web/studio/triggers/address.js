// An address to give to another program, shown whole.

import { isLoopback } from "../scenes/share.js";
import { iconButton } from "../ui/buttons.js";
import { copy } from "../ui/clipboard.js";
import { h } from "../ui/dom.js";
import { hint } from "./controls.js";

/** @param {string} what Such as "the webhook’s address". @param {string} path */
export function addressRow(what, path) {
  const address = location.origin + path;
  const copier = iconButton("copy", `Copy ${what}`, () => copy(address, what));
  return h(
    "div",
    { class: "address", role: "group", "aria-label": what.replace("the", "The") },
    h("code", {}, address),
    copier,
  );
}

/** Says so if services on the internet cannot call this server as the studio knows it. */
export function reachHint() {
  const advice = "Twitch, Ko-fi and GitHub need a public HTTPS address, such as a tunnel’s, in place of its start.";
  if (isLoopback()) return hint(`It works only on this computer. ${advice}`);
  return location.protocol !== "https:" && hint(advice);
}
