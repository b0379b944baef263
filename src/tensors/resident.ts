// Values that stay on a device between calls.

import { asDevice, type Device } from "../gpu/backend.ts";
import type { Gpu } from "../gpu/gpu.ts";
import type { Job } from "../gpu/job.ts";
import { freeLastingMemory, type Memory } from "../gpu/memory.ts";
import type { Verdict } from "../gpu/verdict.ts";
import type { Source } from "./source.ts";
import type { Trace } from "./trace.ts";

/** A value in GPU memory. Each kind of value adds what its operations need to know. */
export abstract class OnGpu<Host> {
  /** All the memory that it owns. */
  abstract readonly memories: readonly Memory[];

  /** Reads it back. */
  abstract toHost(job: Job): Promise<Host>;

  /** Lets it outlive `job`, which wrote it. */
  keep(job: Job, trace?: Trace): Holding<Host> {
    return { backend: job.gpu, value: this, verdicts: job.keep(this.memories), trace };
  }
}

/** What a resident value owns. */
export type Holding<Host> =
  & { readonly trace?: Trace }
  & (
    | { readonly backend: "cpu"; readonly host: Host }
    | { readonly backend: Gpu; readonly value: OnGpu<Host>; readonly verdicts: readonly Verdict[] }
  );

/** Counts the calls of `disposeAll`. A value made before the last one is disposed. */
let generation = 0;
/** Reads a resident's private holding, which so stays out of the public surface. */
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

  /** @ignore */
  constructor(holding: Holding<Host>) {
    this.#holding = holding;
    this.device = asDevice(holding.backend);
    holding.trace?.adopt(this);
  }

  /** Whether it has been disposed. */
  get disposed(): boolean {
    return this.#holding === undefined || this.#generation !== generation;
  }

  /** Frees its memory. This is safe once the calls that use it have resolved, and safe to repeat. */
  dispose(): void {
    if (this.#holding && this.#holding.backend !== "cpu") {
      for (const memory of this.#holding.value.memories) memory.free();
    }
    this.#holding = undefined;
  }

  /** Disposes of it at the end of a `using` block. */
  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** A resident value as an operand. */
export interface Held<Host> extends Source {
  /** The value, on whichever side of the bus its device keeps it. Do not modify it. */
  readonly value: Host | OnGpu<Host>;
}

/** What `resident` holds, unless it has been disposed. */
export function holdingOf<Host>(resident: Resident<Host>): Holding<Host> | undefined {
  return peek(resident);
}

/** The same as an operand. Throws if it has been disposed. */
export function heldBy<Host>(action: string, resident: Resident<Host>): Held<Host> {
  const holding = peek(resident);
  if (!holding) throw new ReferenceError(`Cannot ${action}: the tensor has been disposed`);
  const { trace } = holding;
  return holding.backend === "cpu"
    ? { home: "cpu", value: holding.host, verdicts: [], trace }
    : { home: holding.backend, value: holding.value, verdicts: holding.verdicts, trace };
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
