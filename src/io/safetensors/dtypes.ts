// The types that safetensors itself has, and its limit on a header.

import { countOf } from "../../tensors/shape.ts";
import { elementSize, elementTypes } from "../elements.ts";
import type { TensorInfo } from "../types.ts";

/** The format's own limit. */
export const MAX_HEADER_BYTES = 100_000_000;

/** The bits of one value, by lower-case name. fewbits copies them all, and reads only some. */
export const DTYPE_BITS: ReadonlyMap<string, number> = new Map([
  ...elementTypes.map((type) => [type, 8 * elementSize(type)] as const),
  ...Object.entries({ bf16: 16, c64: 64, f4: 4, f6_e2m3: 6, f6_e3m2: 6 }),
  ...["e4m3", "e5m2", "e8m0", "e4m3fnuz", "e5m2fnuz"].map((kind) => [`f8_${kind}`, 8] as const),
]);

/** The bytes that a tensor takes, if it has one of these types. */
export function dtypeByteLength({ type, shape }: TensorInfo): number | undefined {
  const bits = DTYPE_BITS.get(type);
  return bits && countOf(shape) * bits / 8;
}
