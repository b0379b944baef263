/**
 * The `fewbits` command. Install it with `deno install -gA -n fewbits jsr:@fewbits/fewbits/cli`.
 *
 * @module
 */

import { run, warn } from "./run.ts";

const SIGNALS = Deno.build.os === "windows" ? { SIGINT: 2 } : { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 };

if (import.meta.main) {
  // Exiting, where the signal would kill, lets a half-written file be removed.
  for (const [signal, number] of Object.entries(SIGNALS)) {
    Deno.addSignalListener(signal as Deno.Signal, () => Deno.exit(128 + number));
  }
  console.warn = warn;
  Deno.exit(await run(Deno.args));
}
