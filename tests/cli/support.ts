// Runs the command line in this process, or as a user would in its own.

import { format } from "node:util";
import { fileURLToPath } from "node:url";
import { run } from "../../src/cli/run.ts";

export const ENTRY = fileURLToPath(import.meta.resolve("../../src/cli/mod.ts"));

/** The exit code, and what was printed to each stream. */
export async function fewbits(...args) {
  const { log, error, warn } = console;
  const out = [], err = [];
  console.log = (...parts) => out.push(format(...parts));
  console.error = console.warn = (...parts) => err.push(format(...parts));
  try {
    return { code: await run(args), out: out.join("\n"), err: err.join("\n") };
  } finally {
    Object.assign(console, { log, error, warn });
  }
}
