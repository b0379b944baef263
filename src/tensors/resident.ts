// Values that stay on a device between calls.

import type { Backend, Device } from "../gpu/backend.ts";
import type { Job } from "../gpu/job.ts";
import type { Memory } from "../gpu/memory.ts";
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

let peek: <Host>(resident: Resident<Host>) => Holding<Host> | undefined;

/** Something that a device holds until it is disposed. `download` turns it into a `Host`. */
export class Resident<Host> implements Disposable {
  /** The device that holds it. */
  readonly device: Device;
  #holding?: Holding<Host>;

  static {
    peek = (resident) => resident.#holding;
  }

  /** @internal Made by `upload` and by operations. */
  constructor(holding: Holding<Host>) {
    this.#holding = holding;
    this.device = holding.backend === "cpu" ? "cpu" : holding.backend.device;
  }

  /** Whether it has been disposed. */
  get disposed(): boolean {
    return this.#holding === undefined;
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
