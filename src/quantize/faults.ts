// The errors for values that cannot be quantized, the same on both back ends.

import { withCode } from "../base/errors.ts";
import type { Operand } from "../tensors/operand.ts";
import { positionOf, show } from "../tensors/shape.ts";

/** In the order of the words in shaders/quantize/faults.wgsl. */
const FAULTS = ["nan", "infinite", "overflow"] as const;

/** What can be wrong with a value. */
export type Fault = typeof FAULTS[number];

/** Makes the error for a fault at an index in row-major order. */
export type Blame = (fault: Fault, index: number) => RangeError;

/** The errors for the values of `operand` on their way into the format `name`. */
export function blameFor(action: string, { shape, body }: Operand, name: string): Blame {
  const narrowed = body.kind === "dense" && body.type === "f64";
  const causes: Record<Fault, string> = {
    nan: "is NaN",
    infinite: narrowed ? "is infinite, or too large for f32" : "is infinite",
    overflow: `is too large for ${name} and would overflow its storage. ` +
      "Scale the tensor down, or choose a format with f32 scales",
  };
  return (fault, index) =>
    withCode(
      new RangeError(
        `Cannot ${action}: the value at ${show(positionOf(shape, index))} ${causes[fault]}`,
      ),
      "VALUE_OUT_OF_RANGE",
    );
}

/** Throws for the first value that is NaN or infinite. */
export function requireFinite(values: Float32Array, blame: Blame): void {
  const index = values.findIndex((value) => !Number.isFinite(value));
  if (index >= 0) throw blame(Number.isNaN(values[index]) ? "nan" : "infinite", index);
}

/** The error that a kernel recorded. A value that is not finite outranks any overflow. */
export function explainFaults(blame: Blame, words: Uint32Array): RangeError | undefined {
  // Each word is the complement of a position, so the greater is the earlier, and zero means none.
  const firstNotFinite = words[0] > words[1] ? 0 : 1;
  const word = words[firstNotFinite] === 0 ? 2 : firstNotFinite;
  return words[word] === 0 ? undefined : blame(FAULTS[word], ~words[word] >>> 0);
}
