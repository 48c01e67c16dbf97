export * from "./sparkcast.js";
export * from "./rest/types.js";
