// What the parts of the program share. The program was written against release 0.1.0, imports only
// the public entry points, and must run and type-check unchanged on every later version.

import assert from "node:assert/strict";
import { join } from "node:path";
import type { Progress, ProgressOptions, Tensor } from "@fewbits/fewbits";

/** A wave of height 1. */
export function wave(...shape: number[]): Tensor<Float32Array> {
  const length = shape.reduce((a, b) => a * b);
  return { data: Float32Array.from({ length }, (_, i) => Math.sin(i * 0.37)), shape };
}

/** Fails unless `actual` has the length of `expected`, and each value is within `bound` of its. */
export function assertWithin(
  actual: ArrayLike<number>,
  expected: ArrayLike<number>,
  bound: number,
): void {
  assert.equal(actual.length, expected.length);
  for (let i = 0; i < actual.length; i++) {
    assert(Math.abs(actual[i] - expected[i]) <= bound, `${actual[i]} is not ${expected[i]}`);
  }
}

/** The result of `call`, which must report its progress to the end, and stop when it is aborted. */
export async function watched<T>(call: (options: ProgressOptions) => Promise<T>): Promise<T> {
  const reason = new Error("stopped");
  await assert.rejects(call({ signal: AbortSignal.abort(reason) }), reason);
  const reports: Progress[] = [];
  const result = await call({ onProgress: (report) => reports.push(report) });
  assert.equal(reports.at(-1)!.done, reports.at(-1)!.total);
  return result;
}

/** A folder that goes away with the test. */
export function folder(): Disposable & { path(name: string): string } {
  const root = Deno.makeTempDirSync();
  return {
    path: (name) => join(root, name),
    [Symbol.dispose]: () => Deno.removeSync(root, { recursive: true }),
  };
}
