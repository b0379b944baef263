// Unquantized values in row-major order, on either side of the bus, and conversions between types.

import { bf16 } from "../formats/floats.ts";
import type { ResolvedFormat } from "../formats/types.ts";
import { ceilDiv } from "../base/integers.ts";
import type { Job } from "../gpu/job.ts";
import { kernel } from "../gpu/kernel.ts";
import { lengthOf } from "../base/arrays.ts";
import type { Bytes } from "../gpu/memory.ts";
import { F16, F32, F64, FLOAT_TYPES, type FloatName } from "./float_types.ts";
import { eachRun } from "./split.ts";
import type { FloatArray, QuantizedTensor, Tensor } from "./types.ts";

/** The float types that results can have. */
export type OutputType = "f32" | "f16" | "bf16";

/** The float types that values can have. */
export type DenseType = FloatName | "bf16";

/** Values of one float type, without gaps. */
export interface Dense {
  readonly kind: "dense";
  readonly type: DenseType;
  readonly bytes: Bytes;
}

/** The size of one value. */
export const TYPE_BYTES: Readonly<Record<DenseType, number>> = {
  f16: F16.bytes,
  bf16: 2,
  f32: F32.bytes,
  f64: F64.bytes,
};

/** A view of aligned host bytes as floats. */
export function arrayOf(name: FloatName, bytes: Uint8Array): FloatArray {
  const type = FLOAT_TYPES[name];
  return new type.array(
    bytes.buffer as ArrayBuffer,
    bytes.byteOffset,
    bytes.byteLength / type.bytes,
  );
}

/** The host tensor around `bytes`. JavaScript has no array for bf16, so that stays a format. */
export function denseTensor(
  type: DenseType,
  shape: readonly number[],
  bytes: Uint8Array,
): Tensor | QuantizedTensor<ResolvedFormat> {
  return type === "bf16"
    ? { format: { name: type }, shape: [...shape], data: bytes }
    : { data: arrayOf(type, bytes), shape: [...shape] };
}

/** The bytes of `values` in another type, converted on the CPU. */
export function narrowOnCpu(values: Float32Array<ArrayBuffer>, type: OutputType): Uint8Array {
  if (type !== "bf16") {
    return new Uint8Array((type === "f32" ? values : new Float16Array(values)).buffer);
  }
  const bytes = new Uint8Array(2 * lengthOf(values));
  bf16.encode(values, bytes);
  return bytes;
}

/** Converts `count` values on the GPU. One of the two types is f32. */
export function convert(
  job: Job,
  from: Omit<Dense, "kind">,
  to: Omit<Dense, "kind">,
  count: number,
): Promise<void> {
  const converter = kernel([
    "tensors/convert#kernel",
    `tensors/convert#${from.type}-to-${to.type}`,
  ]);
  return eachRun(
    job,
    count,
    { source: [from.bytes, TYPE_BYTES[from.type]], converted: [to.bytes, TYPE_BYTES[to.type]] },
    ({ buffers, length }) =>
      job.dispatch(converter, {
        buffers,
        params: { count: length },
        workgroups: ceilDiv(length, 512),
      }),
  );
}
