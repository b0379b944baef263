// Jupyter's stop button. It sends SIGINT, which kills a kernel that does not listen for it.

import { inJupyter } from "./jupyter.ts";

let button = new AbortController();

// From the first import on, so that a press between two studies does no harm either.
if (inJupyter()) {
  Deno.addSignalListener("SIGINT", () => {
    const pressed = button;
    button = new AbortController();
    pressed.abort(new DOMException("The cell was stopped", "AbortError"));
  });
}

/**
 * A signal that the next press of a notebook's stop button aborts. Studies heed it by themselves.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { quantize } from "@fewbits/fewbits";
 * import { stopSignal } from "@fewbits/fewbits/notebook";
 *
 * const { data } = await quantize(new Float32Array(64), "q4_0", { signal: stopSignal() });
 * assert.equal(data.length, 36);
 * ```
 */
export function stopSignal(): AbortSignal {
  return button.signal;
}

/** The options, with a signal that the stop button aborts too. */
export function stoppable<Options extends { signal?: AbortSignal }>(options: Options): Options {
  if (!inJupyter()) return options;
  const signals = options.signal ? [options.signal, stopSignal()] : [stopSignal()];
  return { ...options, signal: AbortSignal.any(signals) };
}
