import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["static/dist/", ".*/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-shadow": "error" } },
  { files: ["static/**", "runreel/**"], languageOptions: { globals: globals.browser } },
  { files: ["*.js", "tests/**"], languageOptions: { globals: globals.node } },
];
