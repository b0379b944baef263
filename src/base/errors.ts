// The codes by which callers tell errors apart. An error keeps its built-in class beside its code.

/**
 * The `code` of an error that a program may want to act on.
 *
 * - `VALUE_OUT_OF_RANGE`: the format cannot hold a value, which is NaN, infinite or too large.
 * - `OUT_OF_MEMORY`: the GPU has no room for the call.
 * - `DEVICE_LOST`: the device was lost or destroyed, and its tensors with it.
 * - `DAMAGED_FILE`: a file or a stream breaks its own format.
 * - `UNSUPPORTED_FILE`: a file or a stream may be sound, but fewbits cannot read it.
 */
export type ErrorCode =
  | "VALUE_OUT_OF_RANGE"
  | "OUT_OF_MEMORY"
  | "DEVICE_LOST"
  | "DAMAGED_FILE"
  | "UNSUPPORTED_FILE";

/** Gives `error` a code, and returns it. */
export function withCode<E extends Error>(error: E, code: ErrorCode): E & { code: ErrorCode } {
  return Object.assign(error, { code });
}

/**
 * Whether something that was thrown is an error with this {@link ErrorCode}.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { hasErrorCode, quantize } from "@fewbits/fewbits";
 *
 * const error = await quantize(Float32Array.of(1e6), "f16").catch((error) => error);
 * assert(hasErrorCode(error, "VALUE_OUT_OF_RANGE"));
 * ```
 */
export function hasErrorCode<Code extends ErrorCode>(
  error: unknown,
  code: Code,
): error is Error & { code: Code } {
  return error instanceof Error && "code" in error && error.code === code;
}

/** What a value is, for a message: its class, or `null` or `undefined`. */
export function kindOf(value: unknown): string {
  return value === null || value === undefined
    ? String(value)
    : value.constructor?.name ?? "Object";
}
