import assert from "node:assert/strict";
import { compress, decompress } from "../../mod.ts";
import { testOnBoth } from "../support/backends.ts";

const shape = [40, 50];
const data = new Float32Array(2000).map((_, i) => Math.sin(i / 30));

testOnBoth("decompress fills the array that it is given, and nothing round it", async (device) => {
  for (const [mode, array] of [["fast", Float32Array], ["small", Float16Array]] as const) {
    const bytes = await compress({ data: new array(data), shape }, { abs: 0.01, mode });
    for (const region of [undefined, [[3, 20], [1, 8]] as [number, number][]]) {
      const expected = await decompress(bytes, { device, region });
      const padded = new array(expected.data.length + 2).fill(7);
      const into = padded.subarray(1, -1);
      const result = await decompress(bytes, { device, region, into });
      assert.equal(result.data, into);
      assert.deepEqual(result, expected);
      assert.deepEqual([padded[0], padded.at(-1)], [7, 7]);
    }
  }
});

Deno.test("decompress refuses an array that does not suit the result", async () => {
  const bytes = await compress({ data, shape }, { abs: 0.01 });
  const into = new Float32Array(2000);
  await assert.rejects(
    decompress(bytes, { into: new Float64Array(2000) }),
    /the field is f32, so into must be a Float32Array/,
  );
  await assert.rejects(
    decompress(bytes, { into: into.subarray(1) }),
    /holds 2000 values, but into has 1999/,
  );
  await assert.rejects(decompress(bytes, { into, resident: true }), /resident result cannot go/);
  const inside = new Uint8Array(into.buffer, 0, bytes.length);
  inside.set(bytes);
  await assert.rejects(decompress(inside, { into }), /into overlaps the compressed bytes/);
});
