// Paths start at the repository's root, where `npm run lint` runs ESLint so that it reaches public/.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["e2e/test-results"]),
  js.configs.recommended,
  {
    files: ["e2e/**/*.{ts,mjs}"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: {
      globals: globals.node,
      parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname },
    },
  },
  // The benchmarks pass functions to the page, as the tests do.
  { files: ["e2e/bench/*.mjs"], languageOptions: { globals: { window: "readonly" } } },
  { files: ["scripts/*.mjs"], languageOptions: { globals: globals.node } },
  {
    files: ["public/*.js"],
    languageOptions: { globals: { ...globals.browser, ...globals.worker } },
  },
);
