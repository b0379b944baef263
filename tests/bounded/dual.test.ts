import assert from "node:assert/strict";
import {
  download,
  dualDequantize,
  dualQuantize,
  GpuTensor,
  prequantize,
  upload,
} from "../../mod.ts";
import { positionOf } from "../../src/tensors/shape.ts";
import { cramped, testOnBoth, testOnGpu } from "../support/backends.ts";
import {
  assertKeepsBound,
  assertSameBytes,
  dryRun,
  hills,
  rawBits,
  TYPES,
  withLand,
} from "./support.ts";

/**
 * Codes a field on `device`, and checks the codes against the CPU's and the values against the dry
 * run.
 */
async function assertDual(field, options, device) {
  const onCpu = { ...options, device: "cpu" };
  const coded = await dualQuantize(field, { ...options, device });
  if (device !== "cpu") assert.deepEqual(coded, await dualQuantize(field, onCpu));
  const back = await dualDequantize(structuredClone(coded), { device });
  assert.deepEqual(back.shape, field.shape);
  assertKeepsBound(field.data, back.data, {
    abs: options.pointwiseRel ? undefined : coded.bound,
    ...options,
  });
  assertSameBytes(back.data, await dryRun(field, options));
  return coded;
}

/** The Lorenzo residual of whole numbers by its textbook formula: a difference along every axis. */
function residualAt({ data, shape }, edge, at, axis = 0) {
  if (axis === shape.length) return data[at];
  const stride = shape.slice(axis + 1).reduce((a, b) => a * b, 1);
  const first = positionOf(shape, at)[axis] % edge === 0;
  const along = (to) => residualAt({ data, shape }, edge, to, axis + 1);
  return along(at) - (first ? 0 : along(at - stride));
}

testOnBoth(
  "codes are the Lorenzo residuals in blocks of 32, 16² and 8³, plus the radius",
  async (device) => {
    for (
      const [shape, edge] of [[[1001], 32], [[35, 52], 16], [[11, 19, 21], 8], [[9, 10, 20], 8]]
    ) {
      const field = hills(shape);
      field.data.forEach((x, i) => field.data[i] = Math.round(700 * x) + 0);
      const { codes, outliers, blockSize, step } = await assertDual(field, { abs: 0.5 }, device);
      const residuals = Array.from(codes, (_, at) => residualAt(field, edge, at));
      assert.deepEqual([blockSize, step], [edge, 1]);
      assert.deepEqual([...codes], residuals.map((r) => Math.abs(r) < 512 ? r + 512 : 0));
      assert.deepEqual([...outliers.indices], [...codes.keys()].filter((at) => codes[at] === 0));
      assert.deepEqual(outliers.values, field.data.filter((_, at) => codes[at] === 0));
    }
  },
);

testOnBoth("a residual of the radius is an outlier, and one less is not", async (device) => {
  for (const radius of [1, 4, 32768]) {
    const data = Float32Array.of(radius - 1, 0, radius, 0, 0);
    const { codes } = await assertDual({ data, shape: [5] }, { abs: 0.5, radius }, device);
    assert.deepEqual([...codes], [2 * radius - 1, 1, 0, 0, radius]);
  }
});

testOnBoth(
  "raw bit patterns keep their bound, though every value be an outlier",
  async (device) => {
    for (const Type of TYPES) {
      const field = { data: rawBits(Type, 1001), shape: [1001] };
      const { outliers } = await assertDual(field, { abs: 0, radius: 1 }, device);
      assertSameBytes(outliers.values, field.data);
      for (const bound of [{ abs: 1e-4 }, { abs: 1e30 }, { pointwiseRel: 0.1 }]) {
        await assertDual(
          field,
          bound,
          device,
        );
      }
    }
  },
);

testOnBoth("doubles are predicted across all 64 bits of their indexes", async (device) => {
  const data = Float64Array.from(
    { length: 63 },
    (_, i) => 2 ** 40 + 2 ** 31 + 3 * (i - 10) + (i === 40 ? 2 ** 32 : 0),
  );
  const { outliers } = await assertDual({ data, shape: [63] }, { abs: 0.5 }, device);
  assert.deepEqual([...outliers.indices], [0, 32, 40, 41]);
});

testOnBoth("NaN, infinities and the fill are outliers", async (device) => {
  const field = { data: Float32Array.of(1, NaN, NaN, 2, -Infinity, -9, 1), shape: [7] };
  const { outliers } = await assertDual(field, { abs: 0.5, fillValue: -9 }, device);
  assert.deepEqual([...outliers.indices], [1, 2, 4, 5]);
});

testOnBoth("any rank and any block size work", async (device) => {
  for (const shape of [[], [0, 3], [1, 1, 33], [2, 3, 1, 4, 5, 7]]) {
    await assertDual(hills(shape), { rel: 1e-3 }, device);
  }
  for (const [shape, blockSize] of [[[2500], 1024], [[20, 23], 7], [[33, 32, 36], 32]]) {
    await assertDual(hills(shape), { rel: 1e-3, blockSize }, device);
  }
});

testOnBoth(
  "resident codes download to the host form, and dequantize where they are",
  async (device) => {
    const field = withLand(hills([11, 19, 21]), NaN);
    using resident = await upload(field, { device });
    const coded = await dualQuantize(resident, { rel: 1e-3 });
    assert.deepEqual(
      await download(coded),
      await dualQuantize(field, { rel: 1e-3, device: "cpu" }),
    );
    using back = await dualDequantize(coded);
    assert(back instanceof GpuTensor);
    assert.deepEqual(await download(back), await prequantize(field, { rel: 1e-3, device: "cpu" }));
    coded.dispose();
    await assert.rejects(dualDequantize(coded), /disposed/);
  },
);

testOnGpu(
  "a field larger than a binding gives the same codes, even if one layer of blocks is",
  async () => {
    for (const shape of [[40_001], [9, 50, 61]]) {
      const field = withLand(hills(shape), NaN);
      const expected = await assertDual(field, { abs: 1e-3 }, cramped);
      using coded = await dualQuantize(field, { abs: 1e-3, device: cramped, resident: true });
      assert.deepEqual(await download(coded), expected);
      assert.deepEqual(
        await dualDequantize(coded, { resident: false }),
        await dualDequantize(expected, { device: "cpu" }),
      );
    }
  },
);

Deno.test("bad sizes, and codes that disagree with their outliers, are refused", async () => {
  const field = { data: Float32Array.of(1, 2, 9000, 4), shape: [2, 2] };
  await assert.rejects(
    dualQuantize(field, { abs: 1, radius: 32769 }),
    /radius must be .* 1 to 32768/,
  );
  await assert.rejects(
    dualQuantize(field, { abs: 1, blockSize: 129 }),
    /blockSize in 2-D must be .* 1 to 128/,
  );
  const coded = await dualQuantize(field, { abs: 1, device: "cpu" });
  const refusals = [
    [{ codes: coded.codes.with(0, 0) }, /the code at 0 is 0, but no outlier is listed there/],
    [{ codes: coded.codes.with(3, 7) }, /an outlier is listed at 3, where the code is not 0/],
    [{ codes: coded.codes.with(1, 1024) }, /code 1024 at 1 is too large for radius 512/],
    [{ shape: [5] }, /does not hold 4 codes/],
    [{ outliers: undefined }, /expected all that dualQuantize returns/],
  ];
  for (const [change, message] of refusals) {
    await assert.rejects(dualDequantize({ ...coded, ...change }), message);
  }
});
