// A request's failures, as the errors that a connection's commands have.

/** @import { CommandError } from "../sparkcast.js" */

/** @param {number} status @param {any} body A proxy's answer may be any text. @returns {CommandError} */
export function refusal(status, body) {
  const problem = typeof body?.detail === "string" ? body : undefined;
  return Object.assign(new Error(problem?.detail ?? `the server answered ${status}`), { status, problem });
}

/** @param {string} root @param {any} cause @returns {CommandError} */
export function linkFailure(root, cause) {
  const reason = cause.cause?.message || cause.message;
  return Object.assign(new Error(`the link to ${root} failed: ${reason}`, { cause }), { status: 0 });
}
