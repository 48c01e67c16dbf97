// The server's refusals in a visitor's words. Its own are for whoever writes a client.

/** @type {Record<number, string>} */
const BY_STATUS = {
  401: "You can watch this scene. To play, ask its host for a link",
  403: "This link does not allow that",
  429: "That was too fast. Try again in a moment",
  503: "The server is busy. Try again in a moment",
};

/** Why a tap or a drag did nothing. @param {{status: number, message: string}} error */
export function commandRefusal({ status, message }) {
  return BY_STATUS[status] ?? message.replace(/^\/\S*: /, "");
}

/** Why a link with a token opens nothing. @param {string} reason The server's. */
export function linkRefusal(reason) {
  if (/expired/.test(reason)) return "It has expired";
  if (/revoked/.test(reason)) return "Its host has withdrawn it";
  if (/the role/.test(reason)) return "It is for another scene";
  return /Bearer|token is not/.test(reason) ? "A part of it is missing, or it is for another server" : reason;
}
