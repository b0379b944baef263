import assert from "node:assert/strict";
import { compress, decompress, inspect } from "../../mod.ts";
import { BitReader, BitWriter } from "../../src/bounded/bits.ts";
import { FastCoder } from "../../src/bounded/fast/coder.ts";
import { openStream, StreamWriter } from "../../src/bounded/stream.ts";
import { testOnBoth } from "../support/backends.ts";
import { sha256 } from "../support/vectors.ts";
import { CASES, HASHES, pathOf } from "./streams/cases.ts";
import { assertKeepsBound, hills, MODES, withLand } from "./support.ts";

const VERSION_BYTE = 3;
const DAMAGED = {
  name: "Error",
  code: "DAMAGED_FILE",
  message: /^Cannot decompress: .*(corrupt|truncated)/,
};

testOnBoth("the committed streams decode to the values that they always did", async (device) => {
  const hashes = JSON.parse(Deno.readTextFileSync(HASHES));
  for (const [name, make] of Object.entries(CASES)) {
    const [field, options] = make();
    const bytes = Deno.readFileSync(pathOf(name));
    const { data, shape } = await decompress(bytes, { device });
    assert.deepEqual([shape, await sha256(data)], [field.shape, hashes[name]], name);
    assertKeepsBound(field.data, data, { ...options, abs: inspect(bytes).abs });
  }
});

Deno.test("inspect reads the shape, the type, the mode and the bound in force", async () => {
  const field = { data: Float64Array.of(-2, 6, 1e20, 0, 1, 2), shape: [2, 1, 3] };
  const bytes = await compress(field, { rel: 0.125, fillValue: 1e20, mode: "fast", device: "cpu" });
  assert.deepEqual(inspect(bytes), {
    ...{ version: 1, shape: [2, 1, 3], type: "f64", mode: "fast", bound: { rel: 0.125 }, abs: 1 },
    ...{ fillValue: 1e20, chunks: 1, bytes: bytes.length, ratio: 48 / bytes.length },
  });
  const { mode, bound, abs } = inspect(await compress(field, { pointwiseRel: 0.1, device: "cpu" }));
  assert.deepEqual([mode, bound, abs], ["small", { pointwiseRel: 0.1 }, undefined]);
});

for (const mode of [...MODES, "smooth"]) {
  const make = () => compress(withLand(hills([12, 50]), NaN), { abs: 0.02, mode, device: "cpu" });

  testOnBoth(`${mode}: a flipped bit is an error`, async (device) => {
    const bytes = await make();
    // Every bit on the CPU. A GPU takes 11 ms to answer, so it gets a spread of them.
    for (let bit = 0; bit < 8 * bytes.length; bit += device === "cpu" ? 1 : 97) {
      const flipped = bytes.with(bit >> 3, bytes[bit >> 3] ^ 1 << bit % 8);
      const expected = bit >> 3 === VERSION_BYTE ? { code: "UNSUPPORTED_FILE" } : DAMAGED;
      await assert.rejects(decompress(flipped, { device, resident: bit % 2 === 0 }), expected);
    }
  });

  Deno.test(`${mode}: every truncation is an error, and so are bytes at the end`, async () => {
    const bytes = await make();
    for (let length = 0; length < bytes.length; length++) {
      await assert.rejects(decompress(bytes.subarray(0, length)), {
        ...DAMAGED,
        message: /the stream is truncated/,
      });
    }
    await assert.rejects(decompress(Uint8Array.of(...bytes, 0)), DAMAGED);
  });
}

Deno.test("other files and later versions are told apart from damage", async () => {
  assert.throws(
    () => inspect(new TextEncoder().encode("\x93NUMPY and so on")),
    { code: "DAMAGED_FILE", message: /no fewbits stream/ },
  );
  const bytes = await compress(new Float32Array(4), { abs: 1, device: "cpu" });
  assert.throws(() => inspect(bytes.with(VERSION_BYTE, 3)), {
    name: "Error",
    code: "UNSUPPORTED_FILE",
    message: /has version 3.*needs a newer fewbits/,
  });
  assert.throws(() => inspect(bytes.with(VERSION_BYTE, 2)), { code: "DAMAGED_FILE" });
});

Deno.test("a header with a sound checksum that claims an impossible size is refused", async () => {
  const headerOf = async (mode) =>
    openStream("test", await compress(hills([20, 50]), { abs: 0.1, mode, device: "cpu" })).header;
  const [fast, small] = [await headerOf("fast"), await headerOf("small")];
  const forgeries = [
    [{ ...fast, shape: [2 ** 40, 2 ** 40] }, /an impossible size/],
    [{ ...fast, shape: [2 ** 31], coder: new FastCoder(1) }, /which its chunks cannot hold/],
    [{ ...small, shape: [2 ** 31] }, /its chunks do not fit the shape/],
  ];
  for (const [header, message] of forgeries) {
    await assert.rejects(decompress(new StreamWriter(header).finish()), { ...DAMAGED, message });
  }
});

Deno.test("the numbers of a header come back from their bits", () => {
  const numbers = [0, 1, 2, 1023, 1024, 2 ** 32 - 1, 2 ** 32, 2 ** 45 + 1];
  const writer = new BitWriter();
  for (const number of numbers) {
    writer.natural(number);
    writer.integer(-number, 10);
    writer.double(number / 3);
  }
  const reader = new BitReader(writer.words());
  for (const number of numbers) {
    assert.deepEqual([reader.natural(), reader.integer(10), reader.double()], [
      number,
      0 - number,
      number / 3,
    ]);
  }
  assert.throws(() => reader.bits(32), /ends early/);
});
