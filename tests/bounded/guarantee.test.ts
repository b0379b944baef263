import assert from "node:assert/strict";
import { compare, compress, decompress, inspect, prequantize } from "../../mod.ts";
import { typeOf } from "../../src/tensors/float_types.ts";
import { Grid } from "../../src/bounded/grid.ts";
import { testOnBoth } from "../support/backends.ts";
import { uniformStream } from "../support/inputs.ts";
import {
  assertKeepsBound,
  assertSameBytes,
  hardValues,
  hills,
  TYPES,
  withLand,
  withNeighbours,
} from "./support.ts";
import { warningsOf } from "../support/warnings.ts";

async function assertSnaps(data, options, device) {
  const back = (await prequantize(data, { ...options, device })).data;
  assertKeepsBound(data, back, options);
  if (device !== "cpu") {
    assertSameBytes(
      back,
      (await prequantize(data, { ...options, device: "cpu" })).data,
      JSON.stringify(options),
    );
  }
  return back;
}

for (const Type of TYPES) {
  const type = typeOf(new Type());
  const [lowest, highest] = [Math.log2(type.valueOf(1n)), Math.log2(type.largest)];

  testOnBoth(
    `absolute bounds of every size hold for the hardest values in a ${Type.name}`,
    async (device) => {
      const uniform = uniformStream(type.bytes);
      const exponents = Array.from(
        { length: 24 },
        () => lowest - 2 + uniform() * (highest - lowest + 2),
      );
      const bounds = [
        0,
        0.5,
        1e-3,
        type.valueOf(1n),
        type.valueOf(3n),
        type.largest,
        Number.MAX_VALUE,
      ];
      for (
        const abs of [
          ...bounds,
          ...exponents.map((exponent) => 2 ** exponent),
        ]
      ) {
        await assertSnaps(hardValues(Type, abs, uniform), { abs }, device);
      }
    },
  );

  testOnBoth(
    `pointwise bounds keep zeros, signs and subnormals in a ${Type.name}`,
    async (device) => {
      const uniform = uniformStream(10 + type.bytes);
      for (const pointwiseRel of [0, 2 ** -type.mantissaBits, 1e-12, 1e-6, 1e-3, 0.3, 1, 7]) {
        const data = hardValues(Type, 1, uniform);
        await assertSnaps(data, { pointwiseRel }, device);
        await assertSnaps(
          data.filter((x) => x === 0 || !(Math.abs(x) < 0.01)),
          { pointwiseRel },
          device,
        );
      }
    },
  );

  testOnBoth(
    `no valid value in a ${Type.name} comes back as a fill that is a cell's centre`,
    async (device) => {
      const uniform = uniformStream(20 + type.bytes);
      for (const bound of [{ abs: 2 ** -6 }, { abs: 0.003 }, { pointwiseRel: 0.01 }]) {
        for (const octave of [-4, 3, ...[-6, -2, 0].map((below) => type.mantissaBits + below)]) {
          const value = (uniform() < 0.5 ? -1 : 1) * 2 ** (octave - 6) * (1 + uniform());
          const reach = bound.abs ?? bound.pointwiseRel * value;
          const near = Type.from({ length: 200 }, (_, i) => value + reach * (i - 100) / 40);
          const fillValue = (await prequantize(near, { ...bound, device: "cpu" })).data[100];
          const edges = withNeighbours(Type.of(fillValue - reach, fillValue, fillValue + reach));
          await assertSnaps(Type.of(...near, ...edges), { ...bound, fillValue }, device);
        }
      }
    },
  );
}

testOnBoth("every float16 keeps its bound", async (device) => {
  const all = new Float16Array(Uint16Array.from({ length: 2 ** 16 }, (_, bits) => bits).buffer);
  for (
    const options of [{ abs: 0, fillValue: 3 }, { abs: 0.01, fillValue: 0 }, { abs: 900 }, {
      pointwiseRel: 0.02,
    }]
  ) {
    await assertSnaps(all, options, device);
  }
});

testOnBoth("doubles whose indexes are those of the holes keep their bound", async (device) => {
  const data = Float64Array.from({ length: 24 }, (_, i) => -(2 ** 31) + i / 2 - 3);
  await assertSnaps(data, { abs: 0.5, fillValue: 7 }, device);
});

Deno.test("the grid's cells are within 2% of twice the bound", () => {
  const uniform = uniformStream(5);
  for (let i = 0; i < 200; i++) {
    const bound = 10 ** (60 * uniform() - 30);
    const { spacing } = new Grid({ type: typeOf(new Float32Array()), bound });
    assert(spacing <= 2 * bound && spacing > 1.968 * bound, `${spacing} for ${bound}`);
  }
});

testOnBoth("rel is a fraction of the range of the valid values alone", async (device) => {
  for (const Type of TYPES) {
    const data = Type.of(NaN, -3, Infinity, 5, 6e4, -Infinity, -0, 2);
    assert.equal(inspect(await compress(data, { rel: 0.125, fillValue: 6e4, device })).abs, 1);
  }
  const positive = Float32Array.of(0, -0, 10, 18);
  assert.equal(inspect(await compress(positive, { rel: 0.125, fillValue: 0, device })).abs, 1);
});

testOnBoth(
  "rel works where the range is too large for a double, and where there is none",
  async (device) => {
    const vast = Float64Array.of(-1.5 * 2 ** 1023, 1.25 * 2 ** 1023, 3);
    const bytes = await compress(vast, { rel: 2 ** -7, device });
    assert.equal(inspect(bytes).abs, 2.75 * 2 ** 1016);
    assertKeepsBound(vast, (await decompress(bytes, { device })).data, { abs: 2.75 * 2 ** 1016 });
    for (const data of [Float32Array.of(0.1, 0.1), Float32Array.of(NaN, Infinity)]) {
      assertSameBytes((await prequantize(data, { rel: 0.1, device })).data, data);
    }
  },
);

testOnBoth(
  "psnr is a minimum, even if every value lies at the edge of its cell",
  async (device) => {
    const edges = Float32Array.from({ length: 999 }, (_, i) => i % 16 + 0.5).with(0, 16.5);
    for (const [data, psnr] of [[hills([5000]).data, 60], [edges, 20 * Math.log10(32)]]) {
      const measured = (await compare(data, await prequantize(data, { psnr, device }))).psnr;
      assert(measured >= psnr && measured < psnr + 6, `${measured} dB`);
    }
  },
);

Deno.test("psnr is a minimum among subnormal doubles too", async () => {
  const data = Float64Array.of(0, 1, 2, 3).map((count) => count * Number.MIN_VALUE);
  const back = (await prequantize(data, { psnr: 15, device: "cpu" })).data;
  const counted = (values) => values.map((value) => value / Number.MIN_VALUE);
  assert((await compare(counted(data), counted(back), { device: "cpu" })).psnr >= 15);
});

Deno.test("an undeclared fill under a rel bound gets one warning that names the option", async () => {
  for (const fill of [1e20, 9.969209968386869e36, 9.97e36, -1e34, -9999]) {
    const field = withLand(hills([40]), fill);
    const warn = (options) => warningsOf(() => compress(field, { ...options, device: "cpu" }));
    const warnings = await warn({ rel: 1e-3 });
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /fillValue/);
    assert.deepEqual(await warn({ rel: 1e-3, fillValue: fill }), []);
    assert.deepEqual(await warn({ abs: 1e-3 }), []);
  }
  assert.deepEqual(
    await warningsOf(() => compress(Float32Array.of(0, 3.7e22), { rel: 0.1, device: "cpu" })),
    [],
  );
});

Deno.test("a fill is noticed whatever lies at the other end of the range", async () => {
  const warn = (...values) =>
    warningsOf(() => compress(Float64Array.from(values), { rel: 1e-3, device: "cpu" }));
  const [both, ...more] = await warn(-1e30, 1, 2, 1e30);
  assert.match(both, /fillValue: 1e\+30 .* So does -1e\+30/);
  assert.deepEqual(more, []);
  assert.match((await warn(-999, 990, 1013))[0], /fillValue: -999 }\.$/);
  assert.deepEqual(await warn(-999, -990), []);
  assert.deepEqual(await warn(1e20, 1e20), []);
});

Deno.test("a tensor's own fillValue serves unless the option overrides it, and is handed on", async () => {
  const field = { data: Float32Array.of(1, 1e20, 3), shape: [3], fillValue: 1e20 };
  const bytes = await compress(field, { rel: 0.5, device: "cpu" });
  assert.equal(inspect(bytes).abs, 1);
  assert.equal((await decompress(bytes, { device: "cpu" })).fillValue, Math.fround(1e20));
  assert.equal(
    inspect(await compress(field, { abs: 1, fillValue: 3, device: "cpu" })).fillValue,
    3,
  );
});
