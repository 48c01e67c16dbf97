// Shows the page that the address names. A page lasts until its signal is aborted.

import { Problem, serverEvents } from "./api.js";
import { ASSET_KINDS } from "./asset-kinds.js";
import { assetsPage } from "./assets-page.js";
import { acceptDrops } from "./drops.js";
import { editorPage } from "./editor/page.js";
import { galleryPage } from "./gallery/page.js";
import { NAME } from "./names.js";
import { sceneListPage } from "./scenes/list.js";
import { scenePage } from "./scenes/page.js";
import {
  adoptTokenFromAddress,
  currentRole,
  currentToken,
  forgetToken,
  hasEarlierToken,
  returnToEarlierToken,
  sessionEvents,
  signOut,
} from "./session.js";
import { showListPage } from "./shows/list.js";
import { showPage } from "./shows/page.js";
import { signInPage } from "./sign-in.js";
import { tokensPage } from "./tokens.js";
import { triggerListPage } from "./triggers/list.js";
import { triggerPage } from "./triggers/page.js";
import { button, iconButton, ignoreSecondClicks } from "./ui/buttons.js";
import { closeDialogs } from "./ui/dialogs.js";
import { h, setChildren } from "./ui/dom.js";
import { messageOf, showFailure, toast, withdrawFailures } from "./ui/toasts.js";

/** @typedef {(signal: AbortSignal, ...names: string[]) => Promise<HTMLElement>} Page */

/** Each section's pages, by how many names follow it in the address. @type {Map<string, Page[]>} */
const SECTIONS = new Map([
  ["effects", [galleryPage, editorPage]],
  ["scenes", [sceneListPage, scenePage]],
  ["shows", [showListPage, showPage]],
  ["triggers", [triggerListPage, triggerListPage, triggerPage]],
  ["tokens", [tokensPage]],
]);
for (const kind of ASSET_KINDS) SECTIONS.set(kind.section, [(signal) => assetsPage(kind, signal)]);

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
let shown = new AbortController();

/** @param {string} title @param {string} text @param {HTMLElement} action */
function notice(title, text, action) {
  return h("div", { class: "empty" }, h("h1", {}, title), h("p", {}, text), action);
}

/** @type {Page} */
async function missingPage() {
  return notice(
    "Not found",
    "There is nothing at this address.",
    h("a", { class: "button", href: "#/effects" }, "See the effects"),
  );
}

/** @param {Page} page @param {string[]} names */
async function show(page, names = []) {
  const isFirst = !main.querySelector("h1");
  shown.abort();
  const { signal } = (shown = new AbortController());
  main.inert = true;
  const element = await page(signal, ...names).catch((error) => {
    if (error instanceof Problem && error.status === 404) return missingPage(signal);
    addEventListener("online", route, { signal });
    return notice("That did not work", messageOf(error), button("Try again", route));
  });
  if (signal.aborted) return;
  main.inert = false;
  main.replaceChildren(element);
  main.scrollTop = 0;
  document.title = `${main.querySelector("h1")?.textContent} · Sparkcast`;
  const wanted = main.querySelector("[autofocus]") ?? (isFirst ? null : main);
  /** @type {HTMLElement | null} */ (wanted)?.focus();
}

function showAccount() {
  const goBack = () => {
    returnToEarlierToken();
    route();
  };
  const account = !!currentToken() && [
    h("span", { class: "badge" }, currentRole()),
    hasEarlierToken() && iconButton("undo", "Back to your earlier sign-in", goBack),
    button("Sign out", signOut, { look: "quiet" }),
  ];
  setChildren(/** @type {HTMLElement} */ (document.getElementById("account")), account);
  document.getElementById("tokens-link")?.toggleAttribute("hidden", !currentToken() || currentRole() !== "admin");
}

function route() {
  const [, section, ...names] = (location.hash.length > 2 ? location.hash : "#/effects").replace(/\/$/, "").split("/");
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${section}` ? "page" : null;
  }
  document.body.classList.remove("signed-out");
  showAccount();
  const page = SECTIONS.get(section)?.[names.length];
  show(page && names.every((name) => NAME.test(name)) ? page : missingPage, names);
}

serverEvents.addEventListener("unauthorized", () => {
  if (document.body.classList.contains("signed-out")) return;
  const wasRefused = !!currentToken();
  forgetToken();
  closeDialogs();
  if (currentToken()) {
    toast("That token no longer works, so you are back at your earlier sign-in.", true);
    return route();
  }
  document.body.classList.add("signed-out");
  show(async () => signInPage(wasRefused, route));
});

sessionEvents.addEventListener("signedout", () => {
  closeDialogs();
  route();
});

// So an action needs no handler of its own just to say why it failed.
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Problem) event.preventDefault();
  if (event.reason?.status !== 401) showFailure(event.reason);
});

serverEvents.addEventListener("answered", () => withdrawFailures((error) => error instanceof Problem && error.isPassing));
serverEvents.addEventListener("changed", () => withdrawFailures());
addEventListener("hashchange", () => withdrawFailures());

addEventListener("hashchange", route);
ignoreSecondClicks();
adoptTokenFromAddress();
acceptDrops();
route();
