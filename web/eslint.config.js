import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["dist/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" } },
  // Tests run in Node, and send functions to the browser.
  { files: ["test/**", "build/**", "examples/arena/*.js"], languageOptions: { globals: globals.node } },
];
