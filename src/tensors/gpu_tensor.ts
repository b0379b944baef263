// Tensors that stay on a device.

import { tensorOf } from "../formats/stored.ts";
import type { ResolvedFormat } from "../formats/types.ts";
import type { Job } from "../gpu/job.ts";
import type { Memory } from "../gpu/memory.ts";
import { type Dense, denseTensor } from "./dense.ts";
import { type Holding, OnGpu, Resident } from "./resident.ts";
import { downloadTiled, memoriesOf, type Tiled } from "./tiled.ts";
import type { HostTensor, QuantizedTensor, Tensor } from "./types.ts";

/** A tensor as `download` returns it. */
export type Downloaded = Tensor | QuantizedTensor<ResolvedFormat>;

/**
 * A tensor on a device, made by `upload` or by an operation. Dispose of it when done. On the device
 * `"cpu"` it holds a copy in host memory, so that the same program runs without a GPU.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { GpuTensor, quantize } from "@fewbits/fewbits";
 *
 * using weights = await quantize(new Float32Array(64), "q8_0", { resident: true });
 * assert(weights instanceof GpuTensor);
 * assert.deepEqual([weights.format, weights.shape], [{ name: "q8_0" }, [64]]);
 * ```
 */
export class GpuTensor<Host extends Downloaded = Downloaded> extends Resident<Host> {
  /** The length of each axis. */
  readonly shape: readonly number[];
  /** How its values are stored. Plain floats have the name f16, f32 or f64. */
  readonly format: ResolvedFormat;
  /** As in {@link Tensor}. */
  declare readonly fillValue?: number;

  /** @ignore */
  constructor(holding: Holding<Host>, shape: readonly number[], format: ResolvedFormat) {
    super(holding);
    this.shape = shape.slice();
    this.format = { ...format };
  }
}

/** Any tensor, on the host or on a device. */
export type AnyTensor = HostTensor | GpuTensor;

/** A tensor in GPU memory: plain floats, or a quantized matrix. */
export class TensorOnGpu extends OnGpu<Downloaded> {
  readonly memories: readonly Memory[];

  constructor(readonly shape: readonly number[], readonly body: Dense & { bytes: Memory } | Tiled) {
    super();
    this.memories = body.kind === "dense" ? [body.bytes] : memoriesOf(body);
  }

  get format(): ResolvedFormat {
    return this.body.kind === "dense" ? { name: this.body.type } : this.body.tiling.traits.format;
  }

  async toHost(job: Job): Promise<Downloaded> {
    const { shape, body } = this;
    if (body.kind === "dense") return denseTensor(body.type, shape, await job.read(body.bytes));
    return tensorOf(await downloadTiled(job, body), shape);
  }
}
