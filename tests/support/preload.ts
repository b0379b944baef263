// Loaded before every test file.

import "./limits.ts";

// One public function that hands its own options to another would warn users of nothing.
const { warn } = console;
console.warn = (message, ...rest) => {
  if (/^fewbits ignores the unknown option/.test(message)) throw new Error(message);
  warn(message, ...rest);
};
