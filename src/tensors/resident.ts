// Values that stay on a device between calls.

import type { Backend, Device } from "../gpu/backend.ts";
import type { Job } from "../gpu/job.ts";
import { freeLastingMemory, type Memory } from "../gpu/memory.ts";
import type { Verdict } from "../gpu/verdict.ts";

/** What a resident value owns. Its kind adds whatever operations need to know. */
export type Holding<Host> =
  | { readonly backend: "cpu"; readonly host: Host }
  | {
    readonly backend: Exclude<Backend, "cpu">;
    /** Freed on disposal. */
    readonly memories: Memory[];
    /** The work behind the value that is not yet known to be sound. */
    readonly verdicts: readonly Verdict[];
    /** Reads the value back, as part of a job that has inherited the verdicts. */
    toHost(job: Job): Promise<Host>;
  };

/** How often everything has been disposed. A resident value is good for one generation. */
let generation = 0;
let peek: <Host>(resident: Resident<Host>) => Holding<Host> | undefined;

/** Something that a device holds until it is disposed. `download` turns it into a `Host`. */
export class Resident<Host> implements Disposable {
  /** The device that holds it. */
  readonly device: Device;
  #holding?: Holding<Host>;
  readonly #generation = generation;

  static {
    peek = (resident) => resident.disposed ? undefined : resident.#holding;
  }

  /** @internal Made by `upload` and by operations. */
  constructor(holding: Holding<Host>) {
    this.#holding = holding;
    this.device = holding.backend === "cpu" ? "cpu" : holding.backend.device;
  }

  /** Whether it has been disposed. */
  get disposed(): boolean {
    return this.#holding === undefined || this.#generation !== generation;
  }

  /** Frees its memory. This is safe once the calls that use it have resolved, and safe to repeat. */
  dispose(): void {
    if (this.#holding && this.#holding.backend !== "cpu") {
      for (const memory of this.#holding.memories) memory.free();
    }
    this.#holding = undefined;
  }

  /** Disposes of it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** What `resident` holds. Throws if it has been disposed. */
export function holdingOf<Host>(action: string, resident: Resident<Host>): Holding<Host> {
  const holding = peek(resident);
  if (!holding) throw new ReferenceError(`Cannot ${action}: the tensor has been disposed`);
  return holding;
}

/**
 * Disposes of every resident tensor, on every device. A tensor that nothing refers to is freed when
 * it is garbage collected, but a notebook keeps all that its cells have named.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { disposeAll, upload } from "@fewbits/fewbits";
 *
 * const forgotten = await upload(new Float32Array(1000));
 * disposeAll();
 * assert(forgotten.disposed);
 * ```
 */
export function disposeAll(): void {
  generation++;
  freeLastingMemory();
}
