// Arrays of 2³¹ elements or more, met by code that V8 has optimised for short ones. Nothing writes
// to them, so they take no memory.

import assert from "node:assert/strict";
import { lengthOf } from "../../src/base/arrays.ts";
import { arrayOf } from "../../src/tensors/dense.ts";
import { operandOf } from "../../src/tensors/operand.ts";

const LONG = 2 ** 31 + 64;

/** `measure` of a long array, after ever more short ones, so that each tier of the compiler has a turn. */
async function assertLongAfterShort(Type, measure) {
  const [short, long] = [new Type(64), new Type(LONG)];
  for (let round = 0; round < 20; round++) {
    for (let call = 0; call < 200; call++) Reflect.apply(measure, null, [short]);
    await new Promise((resume) => setTimeout(resume)); // The compiler runs on another thread.
  }
  assert.equal(measure(long), LONG);
}

Deno.test("the length of a long array is right in optimised code", async () => {
  await assertLongAfterShort(Float16Array, (array) => lengthOf(array) - 1 + 1);
});

Deno.test("long arrays keep their size as views and as operands", async () => {
  await assertLongAfterShort(Uint8Array, (bytes) => arrayOf("f32", bytes).byteLength);
  await assertLongAfterShort(Float16Array, (data) => operandOf("test", data).shape[0]);
});
