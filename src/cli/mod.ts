/**
 * The `fewbits` command. Run this module with `--help` to list what it does, or give it to
 * `deno install --global --allow-all --name fewbits`.
 *
 * @module
 */

import { run, warn } from "./run.ts";
import { exitOnSignals } from "./signals.ts";

if (import.meta.main) {
  exitOnSignals();
  console.warn = warn;
  Deno.exit(await run(Deno.args));
}
