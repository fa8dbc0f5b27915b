import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build/', '**/node_modules/'] },
  js.configs.recommended,
  { files: ['**/*.mjs'], languageOptions: { globals: globals.node } },
  { files: ['src/console/web/*.js'], languageOptions: { globals: globals.browser } },
  { rules: { eqeqeq: 'error', 'prefer-const': 'error', 'no-var': 'error' } },
];
