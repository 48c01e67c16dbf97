export * from "./browser.js";
export * from "./picture.js";
export * from "./server.js";
export * from "./site.js";
