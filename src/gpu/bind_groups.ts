// Keeps bind groups, since making one costs more than dispatching a small kernel.

import type { Pipeline } from "./kernel.ts";
import type { Window } from "./pool.ts";

const MOST_KEPT = 4096;

interface Kept {
  readonly pipeline: Pipeline;
  readonly windows: readonly Window[];
  readonly group: GPUBindGroup;
}

/** The key is a small integer, which a map looks up several times faster than a string. */
function hashOf(pipeline: Pipeline, windows: readonly Window[]): number {
  let hash = pipeline.id;
  for (const { pooled, offset, size } of windows) {
    hash = Math.imul(Math.imul(hash ^ pooled.id, 0x9e3779b1) ^ offset, 0x85ebca6b) + size;
  }
  return hash & 0x3fffffff;
}

function same(a: Window, b: Window): boolean {
  return a.pooled === b.pooled && a.offset === b.offset && a.size === b.size;
}

/** The bind groups of one device. */
export class BindGroups {
  readonly #kept = new Map<number, Kept>();

  /** Every uniform struct is bound to `params`, at an offset that each dispatch gives. */
  constructor(private readonly device: GPUDevice, private readonly params: GPUBufferBinding) {}

  /** The group for `windows`, which are in the order of the pipeline's storage slots. */
  of(pipeline: Pipeline, windows: readonly Window[]): GPUBindGroup {
    const hash = hashOf(pipeline, windows);
    const kept = this.#kept.get(hash);
    if (kept?.pipeline === pipeline && windows.every((each, i) => same(each, kept.windows[i]))) {
      return kept.group;
    }
    const { label, layout, uniforms, storage } = pipeline;
    const entries = [
      ...uniforms.map(({ binding }) => ({ binding, resource: this.params })),
      ...windows.map(({ pooled: { buffer }, offset, size }, i) => (
        { binding: storage[i].binding, resource: { buffer, offset, size } }
      )),
    ];
    const group = this.device.createBindGroup({ label, layout, entries });
    if (this.#kept.size >= MOST_KEPT) this.#kept.clear();
    this.#kept.set(hash, { pipeline, windows, group });
    return group;
  }
}
