import assert from "node:assert/strict";
import fc from "fast-check";
import { castTo, elementSize, packAs, viewAs } from "../../src/io/elements.ts";
import { rounded } from "../../src/io/netcdf/write/round.ts";

const TYPES = ["f16", "f32", "f64", "i8", "u8", "i16", "u16", "i32", "u32"];

Deno.test("rounding keeps the bound, the fills and the valid range, for any bits", () => {
  const inputs = fc.record({
    type: fc.constantFrom(...TYPES),
    bytes: fc.uint8Array({ minLength: 64, maxLength: 64 }),
    exponent: fc.double({ min: -30, max: 3, noNaN: true }),
    isPointwise: fc.boolean(),
    hasRange: fc.boolean(),
  });
  const property = fc.property(inputs, ({ type, bytes, exponent, isPointwise, hasRange }) => {
    const isFloat = type.startsWith("f");
    const [first, ...others] = viewAs(bytes, type);
    const fraction = 2 ** exponent;
    const size = Math.abs(first) * fraction;
    const abs = isFloat ? size : Math.ceil(size);
    fc.pre(abs > 0 && abs < Infinity);
    // Some values lie near the first, and so do a fill and a limit.
    const near = Array.from({ length: 40 }, (_, i) => castTo(type, first + (i - 20) * abs / 3));
    const values = [first, ...near, 0, ...others];
    const bound = isPointwise && isFloat ? { pointwiseRel: fraction } : { abs };
    const validRange = hasRange ? [near[4], near[33]] : undefined;
    const fills = [near[10], castTo(type, 2 ** Math.round(Math.log2(Math.abs(first))))];
    const stored = packAs(type, values.length, (i) => values[i]);
    const after = viewAs(rounded(stored, { type, bound, fills, validRange }), type);
    const isMissing = (x) =>
      !Number.isFinite(x) || fills.includes(x) || x < validRange?.[0] || x > validRange?.[1];
    values.forEach((x, i) => {
      if (isMissing(x) || x === 0) return assert.equal(after[i], x);
      assert(!isMissing(after[i]));
      assert(Math.abs(after[i] - x) <= (bound.abs ?? fraction * Math.abs(x)));
      if (!bound.abs) assert.equal(Math.sign(after[i]), Math.sign(x));
    });
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

Deno.test("rounding leaves hardly more levels than the bound needs, with constant low bytes", () => {
  for (const [type, least] of [["f32", 260], ["f32", -20], ["f64", 260]]) {
    const fill = castTo(type, 1e20);
    const ramp = packAs(type, 40_000, (i) => i % 3 ? least + i / 1000 : fill);
    const bytes = rounded(ramp, { type, bound: { abs: 0.04 }, fills: [fill] });
    assert(new Set(viewAs(bytes, type)).size < 1.3 * 40 / 0.08);
    const lowest = bytes.filter((_, i) => i % elementSize(type) === 0);
    assert(lowest.filter((byte) => byte !== lowest[0]).length < 100);
  }
});
