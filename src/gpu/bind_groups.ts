// Keeps bind groups, since making one costs more than dispatching a small kernel. Each has its
// parameters in slots of its own, as dynamic offsets would add a fifth to the cost of a dispatch.

import type { Pipeline } from "./kernel.ts";
import type { Window } from "./pool.ts";

const SLOT_BYTES = 256; // One uniform struct, at the coarsest offset alignment that WebGPU allows.
const SLOTS = 16384;

/** All that a bind group holds. */
export interface Bindings {
  readonly pipeline: Pipeline;
  /** In the order of the pipeline's storage slots. */
  readonly windows: readonly Window[];
  /** The words of each uniform struct. */
  readonly structs: readonly (readonly number[])[];
}

/** A bind group, which may be used for as long as its generation lasts. */
export interface Bound {
  readonly bindings: Bindings;
  readonly group: GPUBindGroup;
  readonly generation: number;
}

/** The key is a small integer, which a map looks up several times faster than a string. */
function hashOf({ pipeline, windows, structs }: Bindings): number {
  let hash = pipeline.id;
  const mix = (word: number): void => {
    hash = Math.imul(hash ^ word, 0x9e3779b1);
    hash ^= hash >>> 15;
  };
  for (const { pooled, offset, size } of windows) [pooled.id, offset, size].forEach(mix);
  for (const words of structs) words.forEach(mix);
  return hash & 0x3fffffff;
}

function same(a: Bindings, b: Bindings): boolean {
  return a.pipeline === b.pipeline &&
    a.structs.every((words, struct) => words.every((word, i) => word === b.structs[struct][i])) &&
    a.windows.every(({ pooled, offset, size }, i) =>
      pooled === b.windows[i].pooled && offset === b.windows[i].offset && size === b.windows[i].size
    );
}

/** The bind groups of one device. When the slots run out, a new generation starts with none. */
export class BindGroups {
  generation = 0;
  readonly #kept = new Map<number, Bound>();
  readonly #words = new Int32Array(SLOTS * SLOT_BYTES / 4);
  readonly #buffer: GPUBuffer;
  /** How many slots are taken, and how many of those the GPU has. */
  #taken = 0;
  #sent = 0;

  /** `flush` submits the commands that name the groups made so far. */
  constructor(private readonly device: GPUDevice, private readonly flush: () => void) {
    this.#buffer = device.createBuffer({
      label: "fewbits kernel parameters",
      size: SLOTS * SLOT_BYTES,
      usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST,
    });
  }

  /** The group for `bindings`. */
  of(bindings: Bindings): Bound {
    const hash = hashOf(bindings);
    const kept = this.#kept.get(hash);
    if (kept && same(kept.bindings, bindings)) return kept;
    const { pipeline: { label, layout, uniforms, storage }, windows, structs } = bindings;
    if (this.#taken + structs.length > SLOTS || this.#kept.size >= SLOTS) this.#startAfresh();
    const entries = [
      ...structs.map((words, i) => ({
        binding: uniforms[i].binding,
        resource: this.#slotFor(words),
      })),
      ...windows.map(({ pooled: { buffer }, offset, size }, i) => (
        { binding: storage[i].binding, resource: { buffer, offset, size } }
      )),
    ];
    const group = this.device.createBindGroup({ label, layout, entries });
    const bound = { bindings, group, generation: this.generation };
    this.#kept.set(hash, bound);
    return bound;
  }

  /** Writes the parameters of the new groups. It must come before each submission. */
  sendParams(): void {
    const [start, end] = [this.#sent * SLOT_BYTES, this.#taken * SLOT_BYTES];
    if (start < end) {
      this.device.queue.writeBuffer(this.#buffer, start, this.#words.buffer, start, end - start);
    }
    this.#sent = this.#taken;
  }

  #slotFor(words: readonly number[]): GPUBufferBinding {
    const offset = this.#taken++ * SLOT_BYTES;
    this.#words.set(words, offset / 4);
    return { buffer: this.#buffer, offset, size: SLOT_BYTES };
  }

  #startAfresh(): void {
    this.flush();
    this.#kept.clear();
    this.#taken = this.#sent = 0;
    this.generation++;
  }
}
