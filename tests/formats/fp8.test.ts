import assert from "node:assert/strict";
import { dequantize, quantize } from "../../mod.ts";
import { testOnBoth } from "../support/backends.ts";
import { assertSame } from "../support/checks.ts";

/** From the Open Compute Project's specification. */
const FACTS = {
  f8_e4m3: { least: 2 ** -9, one: 0x38, largest: 448, notFinite: [NaN], tooLarge: 464.0001 },
  f8_e5m2: {
    least: 2 ** -16,
    one: 0x3c,
    largest: 57344,
    notFinite: [Infinity, NaN, NaN, NaN],
    tooLarge: 61440,
  },
};

const everyCode = { shape: [2, 128], data: new Uint8Array(256).map((_, code) => code) };

for (const [format, { least, one, largest, notFinite, tooLarge }] of Object.entries(FACTS)) {
  const finite = 128 - notFinite.length;

  testOnBoth(`${format} decodes every code`, async (device) => {
    const values = [...(await dequantize({ ...everyCode, format }, { device })).data];
    assert.deepEqual([0, 1, one, finite - 1].map((code) => values[code]), [0, least, 1, largest]);
    assert.deepEqual(values.slice(finite, 128), notFinite);
    assert.deepEqual(values.slice(128), values.slice(0, 128).map((value) => -value));
  });

  testOnBoth(`${format} rounds to nearest, with ties to even`, async (device) => {
    const { data: values } = await dequantize({ ...everyCode, format }, { device: "cpu" });
    const data = new Float32Array(16 * 256), expected = new Uint8Array(data.length);
    for (let code = 0; code < finite - 1; code++) {
      const tie = (values[code] + values[code + 1]) / 2;
      const inputs = [values[code + 1], tie * (1 - 2 ** -23), tie, tie * (1 + 2 ** -23)];
      const codes = [code + 1, code, code + code % 2, code + 1];
      data.set([...inputs, ...inputs.map((value) => -value)], 8 * code);
      expected.set([...codes, ...codes.map((each) => each + 128)], 8 * code);
    }
    assertSame((await quantize({ data, shape: [16, 256] }, format, { device })).data, expected);

    data[300] = -tooLarge;
    await assert.rejects(
      quantize({ data, shape: [16, 256] }, format, { device }),
      /the value at \[1, 44\] is too large/,
    );
  });
}
