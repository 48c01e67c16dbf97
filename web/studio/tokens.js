// The tokens that outlast a day, to find and to revoke.

import { call } from "./api.js";
import { button } from "./ui/buttons.js";
import { ask } from "./ui/dialogs.js";
import { h, keyedList, setText } from "./ui/dom.js";
import { toast } from "./ui/toasts.js";

/**
 * @typedef {object} Token As the API lists it. Times are in Unix seconds.
 * @property {string} id
 * @property {string} role
 * @property {string[]} scenes
 * @property {string | null} subject
 * @property {string[] | null} effects
 * @property {number | null} expires
 * @property {number} minted
 * @property {string | null} minted_by
 */

const PAGE_SIZE = 100;

/** @param {number} seconds */
function dateOf(seconds) {
  return new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

/** @param {Token} token @param {() => Promise<void>} refresh */
function tokenRow({ id, role, scenes, subject, effects, expires, minted, minted_by }, refresh) {
  const title = scenes.map((scene) => (scene === "*" ? "All scenes" : scene)).join(", ");

  async function revoke() {
    const question = "Whoever has it is shut out at once, and the tokens that it minted end too.";
    if (!(await ask(`Revoke this ${role} token?`, question, { Revoke: "danger" }))) return;
    await call("DELETE", `/v1/tokens/${id}`);
    toast("The token no longer works");
    await refresh();
    document.querySelector("main")?.focus();
  }

  const facts = Object.entries({
    Subject: subject,
    Effects: effects?.join(", "),
    Minted: dateOf(minted),
    Expires: expires === null ? "Never" : dateOf(expires),
    Id: h("code", {}, id),
    "Minted by": minted_by && h("code", {}, minted_by),
  }).map(([label, value]) => !!value && h("div", {}, h("dt", {}, label), h("dd", {}, value)));
  const action = button("Revoke", revoke);
  action.ariaLabel = `Revoke ${id}`;
  const head = h("header", {}, h("h2", {}, title), h("span", { class: "badge" }, role), action);
  return { element: h("li", { class: "card token" }, head, h("dl", { class: "figures" }, facts)), update() {} };
}

export async function tokensPage() {
  const rows = h("ul", { class: "tokens", "aria-label": "Tokens" });
  const none = h("p", { class: "empty", role: "status" });
  const showRows = keyedList(
    rows,
    (/** @type {Token} */ it) => it.id,
    (it) => tokenRow(it, refresh),
  );
  let pages = 1;
  const more = button("Show more", () => {
    pages++;
    return refresh();
  });

  /** Reads all the pages again, since a token takes others with it. */
  async function refresh() {
    /** @type {Token[]} */
    const tokens = [];
    let after = "";
    for (let page = 0; page < pages && (after || !page); page++) {
      const answer = await call("GET", `/v1/tokens?limit=${PAGE_SIZE}${after && `&after=${after}`}`);
      tokens.push(...answer.tokens);
      after = answer.next ?? "";
    }
    showRows(tokens);
    more.hidden = !after;
    setText(none, tokens.length ? "" : "There are none. Share, on a scene’s page, makes one for each link.");
  }

  await refresh();
  const heading = h("div", {}, h("h1", {}, "Tokens"), h("p", {}, "Links and other tokens that outlast a day."));
  return h("div", { class: "listing" }, h("header", {}, heading), rows, more, none);
}
