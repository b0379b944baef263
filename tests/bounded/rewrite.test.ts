// Values that are decompressed and compressed again, alone or beside new ones.

import {
  compress,
  decompress,
  dualDequantize,
  dualQuantize,
  inspect,
  prequantize,
} from "../../mod.ts";
import { typeOf } from "../../src/tensors/float_types.ts";
import { testOnBoth } from "../support/backends.ts";
import { uniformStream } from "../support/inputs.ts";
import {
  assertKeepsBound,
  assertSameBytes,
  hardValues,
  hills,
  MODES,
  TYPES,
  withLand,
} from "./support.ts";

/** The positions of the values that are not smaller than `least`, zeros and NaNs among them. */
function positionsFrom(values, least) {
  return Uint32Array.from(values.keys()).filter((i) => !(values[i] && Math.abs(values[i]) < least));
}

/**
 * Checks that no value moves on a second trip, with all the others or with only the larger ones.
 */
async function assertSettles(data, options, leasts) {
  const snap = async (values) => (await prequantize(values, options)).data;
  const what = JSON.stringify(options);
  const once = await snap(data);
  assertSameBytes(await snap(once), once, what);
  for (const least of leasts) {
    const kept = typeOf(once).gather(once, positionsFrom(once, least));
    assertSameBytes(await snap(kept), kept, `${what} from ${least}`);
  }
}

testOnBoth("no float16 moves on a second trip", async (device) => {
  const all = new Float16Array(Uint16Array.from({ length: 2 ** 16 }, (_, bits) => bits).buffer);
  const cases = [
    { abs: 2 ** -24, fillValue: 0 },
    { abs: 0.01, fillValue: -999 },
    { abs: 900, fillValue: 65504 },
    { pointwiseRel: 1e-3, fillValue: 2 ** -20 },
    { pointwiseRel: 0.02 },
    { pointwiseRel: 0.02, fillValue: -1 },
    { pointwiseRel: 0.7, fillValue: 65504 },
  ];
  for (const options of cases) await assertSettles(all, { ...options, device }, [3, 6e4]);
});

for (const Type of TYPES) {
  testOnBoth(
    `the hardest values in a ${Type.name} do not move on a second trip`,
    async (device) => {
      const type = typeOf(new Type());
      const uniform = uniformStream(30 + type.bytes);
      const [lowest, highest] = [Math.log2(type.valueOf(1n)), Math.log2(type.largest)];
      const anyMagnitude = () => 2 ** (lowest + uniform() * (highest - lowest));
      for (let i = 0; i < 20; i++) {
        const scale = anyMagnitude();
        const bound = i % 2
          ? { abs: scale }
          : { pointwiseRel: 2 ** (-uniform() * type.mantissaBits) };
        const data = hardValues(Type, scale, uniform);
        const centres = (await prequantize(data, { ...bound, device: "cpu" })).data;
        const centre = centres[Math.floor(uniform() * centres.length)];
        const fillValue = [undefined, 0, centre, -anyMagnitude(), type.largest][i % 5];
        await assertSettles(data, { ...bound, fillValue, device }, [scale, anyMagnitude()]);
      }
    },
  );
}

const TRIPS = {
  ...Object.fromEntries(MODES.map((mode) => [
    `the ${mode} mode`,
    async (field, options) =>
      decompress(await compress(field, { ...options, mode }), { device: options.device }),
  ])),
  "dual quantization": async (field, options) =>
    dualDequantize(await dualQuantize(field, options), { device: options.device }),
};

for (const [name, trip] of Object.entries(TRIPS)) {
  testOnBoth(
    `rows that are appended through ${name} leave the earlier ones alone`,
    async (device) => {
      // Each row is ten times smaller than the last, so each lowers the least magnitude.
      const [rows, width] = [4, 40];
      const given = withLand(hills([rows, width]), -999).data
        .map((x, i) => x === -999 ? x : x * 10 ** (5 - Math.floor(i / width)));
      for (const bound of [{ abs: 0.3 }, { pointwiseRel: 0.01 }]) {
        const options = { ...bound, fillValue: -999, device };
        let stored = new Float32Array();
        for (let row = 1; row <= rows; row++) {
          const data = Float32Array.of(...stored, ...given.subarray(stored.length, row * width));
          const back = (await trip({ data, shape: [row, width] }, options)).data;
          assertSameBytes(back.subarray(0, stored.length), stored);
          stored = back;
        }
        assertKeepsBound(given, stored, options);
      }
    },
  );
}

Deno.test("a second trip writes the same stream", async () => {
  for (const Type of TYPES) {
    for (const mode of MODES) {
      for (const bound of [{ abs: 0.003 }, { pointwiseRel: 0.01 }]) {
        const options = { ...bound, mode, device: "cpu" };
        const field = { ...withLand(hills([12, 20], { Type }), -7), fillValue: -7 };
        const bytes = await compress(field, options);
        assertSameBytes(await compress(await decompress(bytes, { device: "cpu" }), options), bytes);
      }
    }
  }
});

Deno.test("what rel or psnr gave does not move under the abs that inspect reports", async () => {
  for (const bound of [{ rel: 0.01 }, { psnr: 40 }]) {
    const bytes = await compress(hills([300]), { ...bound, device: "cpu" });
    const { data } = await decompress(bytes, { device: "cpu" });
    const longer = Float32Array.of(...data, 1000);
    const back = await prequantize(longer, { abs: inspect(bytes).abs, device: "cpu" });
    assertSameBytes(back.data.subarray(0, -1), data);
  }
});
