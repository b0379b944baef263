/**
 * The `fewbits` command. Run this module with `--help` to list what it does, or give it to
 * `deno install --global --allow-all --name fewbits`.
 *
 * @module
 */

import { run, warn } from "./run.ts";

const SIGNALS = {
  SIGINT: 2,
  ...Deno.build.os !== "windows" && { SIGTERM: 15 },
  // Away from a terminal, listening for a hang-up would undo nohup.
  ...Deno.build.os !== "windows" && Deno.stderr.isTerminal() && { SIGHUP: 1 },
};

if (import.meta.main) {
  // Exiting, where the signal would kill, lets a half-written file be removed.
  for (const [signal, number] of Object.entries(SIGNALS)) {
    Deno.addSignalListener(signal as Deno.Signal, () => Deno.exit(128 + number));
  }
  console.warn = warn;
  Deno.exit(await run(Deno.args));
}
