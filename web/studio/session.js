// The token that this tab is signed in with.
//
// A link's token, or a sign-in for this tab alone, lies on top of those before it and erases none.

import { claimsOf } from "../src/client/token.js";
import { randomId, tolerating } from "./storage.js";

const REMEMBERED = "sparkcast.token";
const OF_TAB = "sparkcast.tokens";
/** Changes at each sign-out, which is how a tab that was asleep or closed learns of it. */
const SIGN_OUT = "sparkcast.sign-out";

/** Has a `signedout` event, whichever tab signed out. */
export const sessionEvents = new EventTarget();

/** Unlike the storage, it cannot be full. Node's would keep a test alive. */
const otherTabs = globalThis.document && new BroadcastChannel(SIGN_OUT);
otherTabs?.addEventListener("message", endSession);

/** The last is in force. */
let tokens = storedTokens();

/** @returns {string[]} */
function storedTokens() {
  const ofTab = tolerating(() => JSON.parse(sessionStorage.getItem(OF_TAB) ?? ""));
  const remembered = tolerating(() => localStorage.getItem(REMEMBERED));
  return [...(remembered ? [remembered] : []), ...(ofTab?.signOut === lastSignOut() ? ofTab.tokens : [])];
}

function lastSignOut() {
  return tolerating(() => localStorage.getItem(SIGN_OUT));
}

/** @param {string[]} next */
function setTokens(next) {
  tokens = next;
  const remembered = tolerating(() => localStorage.getItem(REMEMBERED));
  const own = next.filter((token, index) => index > 0 || token !== remembered);
  tolerating(() => sessionStorage.removeItem(OF_TAB));
  tolerating(() => sessionStorage.setItem(OF_TAB, JSON.stringify({ tokens: own, signOut: lastSignOut() })));
}

function endSession() {
  setTokens([]);
  sessionEvents.dispatchEvent(new Event("signedout"));
}

export function currentToken() {
  return tokens.at(-1) ?? null;
}

export function currentRole() {
  return claimsOf(currentToken()).role || "admin";
}

/** The name of a scene that the token covers, which need not exist. */
export function coveredScene() {
  return String(claimsOf(currentToken()).scenes?.[0] ?? "").replace("*", "") || "any";
}

/** @param {string} token @param {boolean} isRemembered Whether it outlasts the tab. */
export function signIn(token, isRemembered = false) {
  if (isRemembered) tolerating(() => localStorage.setItem(REMEMBERED, token));
  if (token !== currentToken()) setTokens([...tokens, token]);
}

/** Signs in with `?token=`, and takes it out of the address, which people copy. */
export function adoptTokenFromAddress() {
  const address = new URL(location.href);
  const given = address.searchParams.get("token");
  if (!given) return;
  signIn(given);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

/** Whether a reload would find it again. */
export function isTokenStored() {
  return storedTokens().at(-1) === tokens.at(-1);
}

export function hasEarlierToken() {
  return tokens.length > 1;
}

export function returnToEarlierToken() {
  setTokens(tokens.slice(0, -1));
}

/** For when the server has refused the current token. Any before it takes over. */
export function forgetToken() {
  const refused = currentToken();
  tolerating(() => localStorage.getItem(REMEMBERED) === refused && localStorage.removeItem(REMEMBERED));
  setTokens(tokens.filter((token) => token !== refused));
}

/** Signs out every tab. */
export function signOut() {
  tolerating(() => localStorage.removeItem(REMEMBERED));
  tolerating(() => localStorage.setItem(SIGN_OUT, randomId()));
  otherTabs.postMessage(null);
  endSession();
}
