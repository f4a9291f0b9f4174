const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["**/target/", "**/built/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "prefer-const": "error" } },
];
