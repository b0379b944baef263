// The inverse of dual quantization.

import type { Job } from "../../gpu/job.ts";
import { runJob } from "../../gpu/run_job.ts";
import { bytesOf, lengthOf } from "../../base/arrays.ts";
import type { ProgressOptions } from "../../base/progress.ts";
import { withFill } from "../../tensors/fill.ts";
import { typeOfArray } from "../../tensors/dense.ts";
import { GpuTensor } from "../../tensors/gpu_tensor.ts";
import { placeOf, residentDense } from "../placing.ts";
import type { PlacementOptions } from "../../tensors/placement.ts";
import { heldBy, Resident } from "../../tensors/resident.ts";
import { checkedShape, countOf, show } from "../../tensors/shape.ts";
import type { FloatArray, Tensor } from "../../tensors/types.ts";
import { roundFill } from "../bound.ts";
import { deliver, meter } from "../field.ts";
import { typeOf } from "../floats.ts";
import { bytesOfCoded, dequantizeOnGpu, mostDualValues } from "./on_gpu.ts";
import { Grid } from "../grid.ts";
import { CPU_RUN } from "../limbs.ts";
import { blocksOf, checkedSizes, type Coded, dequantizeOnCpu, type DualRules } from "./blocks.ts";
import { dequantizeInChunks } from "./chunks.ts";
import { DualOnGpu, type DualQuantized } from "./types.ts";

/** Options of {@link dualDequantize}. */
export interface DualDequantizeOptions extends PlacementOptions, ProgressOptions {}

/** A tensor or its resident form, as the codes and the `resident` option decide. */
export type PlacedField<Input, Options> = Options extends { resident: true } ? GpuTensor<Tensor>
  : Options extends { resident: false } ? Tensor
  : Input extends Resident<DualQuantized> ? GpuTensor<Tensor>
  : Tensor;

const ACTION = "dual-dequantize";

/**
 * Rebuilds a field from its codes and outliers. The result is what `prequantize` gives.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { dualDequantize, dualQuantize } from "@fewbits/fewbits";
 *
 * const coded = await dualQuantize(Float32Array.of(0.9, 2.2, NaN), { abs: 0.5 });
 * assert.deepEqual((await dualDequantize(coded)).data, Float32Array.of(1, 2, NaN));
 * ```
 */
export function dualDequantize<
  Input extends DualQuantized | Resident<DualQuantized>,
  const Options extends DualDequantizeOptions = Record<never, never>,
>(input: Input, options?: Options): Promise<PlacedField<Input, Options>>;
export async function dualDequantize(
  input: DualQuantized | Resident<DualQuantized>,
  options: DualDequantizeOptions = {},
): Promise<Tensor | GpuTensor> {
  const holding = input instanceof Resident && !(input instanceof GpuTensor)
    ? heldBy(ACTION, input)
    : undefined;
  const onGpu = holding?.value instanceof DualOnGpu ? holding.value : undefined;
  const host = onGpu ? undefined : checked((holding?.value ?? input) as DualQuantized);
  const { shape: [...shape], radius, blockSize, bound, floor, fillValue } = host ??
    onGpu!.parameters;
  const type = host ? typeOf(host.outliers.values) : onGpu!.type;
  const grid = new Grid({ type, bound, floor, fillValue: roundFill(ACTION, type, fillValue) });
  const rules = { grid, radius, blocks: blocksOf(shape, blockSize) };
  const count = countOf(shape);
  const { backend, resident } = await placeOf(ACTION, [{ home: holding?.home }], options);
  options.signal?.throwIfAborted();

  async function rebuild(job?: Job): Promise<Tensor | GpuTensor> {
    const advance = meter(options, count);
    const mostValues = job ? mostDualValues(job, type) : CPU_RUN;
    const memory = job && resident && count <= mostValues
      ? await job.allocate(count * type.bytes)
      : undefined;
    const data = new type.array(memory ? 0 : count);
    job?.inherit(holding?.verdicts ?? []);
    if (job && count <= mostValues) {
      await dequantizeOnGpu(
        job,
        onGpu?.coded ?? bytesOfCoded(host!),
        rules,
        memory ?? bytesOf(data),
      );
      await advance(count);
    } else {
      const dequantizeChunk = job ? throughGpu.bind(null, job) : dequantizeOnCpu;
      await dequantizeInChunks(host ?? await onGpu!.toHost(job!), rules, data, {
        mostValues,
        advance,
      }, dequantizeChunk);
    }
    const result = memory
      ? residentDense(job!, shape, type.name, memory)
      : await deliver({ data, shape }, { job, resident });
    return withFill(result, fillValue);
  }

  return backend === "cpu" ? await rebuild() : await runJob(backend, ACTION, options, rebuild);
}

async function throughGpu(
  job: Job,
  coded: Coded,
  rules: DualRules,
  values: FloatArray,
): Promise<void> {
  await dequantizeOnGpu(job, bytesOfCoded(coded), rules, bytesOf(values));
  await job.settle();
}

/** Host codes may have been edited or stored, so they are checked in full. */
function checked(input: DualQuantized): DualQuantized {
  const { codes, outliers, bound, floor } = input ?? {};
  const complete = codes instanceof Uint16Array && outliers?.indices instanceof Uint32Array &&
    typeOfArray(outliers.values) && bound >= 0 && (floor === undefined || floor > 0) &&
    input.radius !== undefined && input.blockSize !== undefined;
  if (!complete) {
    throw new TypeError(
      `Cannot ${ACTION}: expected all that dualQuantize returns, with its codes and outliers`,
    );
  }
  const shape = checkedShape(ACTION, input.shape);
  const { radius } = checkedSizes(ACTION, shape, input);
  const { indices, values } = outliers;
  const refuse = (cause: string): never => {
    throw new RangeError(`Cannot ${ACTION}: ${cause}`);
  };
  if (lengthOf(codes) !== countOf(shape)) {
    refuse(`shape ${show(shape)} does not hold ${codes.length} codes`);
  }
  if (lengthOf(indices) !== lengthOf(values)) {
    refuse(`the outliers have ${indices.length} indices but ${values.length} values`);
  }
  let listed = 0;
  for (let at = 0, end = lengthOf(codes); at < end; at++) {
    if (codes[at] >= 2 * radius) {
      refuse(`code ${codes[at]} at ${at} is too large for radius ${radius}`);
    }
    if (codes[at] === 0 && indices[listed++] !== at) {
      refuse(`the code at ${at} is 0, but no outlier is listed there`);
    }
  }
  if (listed < lengthOf(indices)) {
    refuse(`an outlier is listed at ${indices[listed]}, where the code is not 0`);
  }
  return input;
}
