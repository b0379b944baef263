// The weights of a model on a device, each read from the file when it is first needed.

import { bytesOf } from "../../base/arrays.ts";
import { quantize } from "../../quantize/quantize.ts";
import type { GpuTensor } from "../../tensors/gpu_tensor.ts";
import type { QuantizedTensor, Tensor } from "../../tensors/types.ts";
import { upload } from "../../tensors/upload.ts";
import { angleTable } from "../operations/rotate.ts";
import { ropeFrequencies } from "../rope.ts";
import type { RunOptions } from "../stages.ts";
import type { Model } from "../types.ts";

/** The table of angles has at least so many positions, so that growing sequences share one. */
const LEAST_POSITIONS = 512;

/** Holds what it has read until it is cleared, so its user decides how much of the model is held. */
export class Weights implements Disposable {
  readonly #held = new Map<string, GpuTensor>();

  /** With a `format`, the matrices are quantized to it as they arrive. */
  constructor(readonly model: Model, readonly options: RunOptions, private format?: string) {}

  /** One of the model's tensors. */
  async get(name: string): Promise<GpuTensor> {
    if (!this.#held.has(name)) this.#held.set(name, await this.#load(name));
    return this.#held.get(name)!;
  }

  /** RoPE's table, for at least so many positions. */
  async angles(positions: number): Promise<GpuTensor> {
    const length = Math.max(positions, LEAST_POSITIONS);
    const name = `angles for ${length}`;
    if (!this.#held.has(name)) {
      const table = angleTable(await ropeFrequencies(this.model), length);
      this.#held.set(name, await upload(table, { device: this.options.device }));
    }
    return this.#held.get(name)!;
  }

  /** Frees all that has been read. */
  clear(): void {
    for (const tensor of this.#held.values()) tensor.dispose();
    this.#held.clear();
  }

  [Symbol.dispose](): void {
    this.clear();
  }

  async #load(name: string): Promise<GpuTensor> {
    const { device, signal } = this.options;
    const tensor = await this.model.tensors.get(name)!.read();
    if (tensor.shape.length === 1) return await upload(tensor, { device, signal });
    if (this.format) return await quantize(tensor, this.format, { device, signal, resident: true });
    return await upload(asStored(tensor), { device, signal });
  }
}

/** Floats as a format's bytes, which go straight into tiles. Plain ones would be held twice. */
function asStored(tensor: Tensor | QuantizedTensor): Tensor | QuantizedTensor {
  if ("format" in tensor || tensor.data instanceof Float64Array) return tensor;
  const format = tensor.data instanceof Float16Array ? "f16" : "f32";
  return { format, shape: tensor.shape, data: bytesOf(tensor.data) };
}
