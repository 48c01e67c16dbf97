import js from "@eslint/js";

export default [
  js.configs.recommended,
  { languageOptions: { globals: { Bun: "readonly", Response: "readonly", console: "readonly" } } },
];
