import assert from "node:assert/strict";
import { layoutOf } from "../../src/formats/layout.ts";
import { traitsOf } from "../../src/formats/table.ts";
import { panels, tiledExtent, tilingOf } from "../../src/tensors/tiling.ts";

const LIMITS = { bindingBytes: 2 ** 27, hardware: true };
const tiling = (format, rows, cols) =>
  tilingOf(layoutOf(traitsOf("test", format), { rows, cols }), LIMITS);

Deno.test("a record is padded to whole words, or to whole pieces in a matrix of few rows", () => {
  const bytes = (rows) =>
    ["q6_k", "iq4_xs", "q2_k", "q4_k"].map((format) => tiling(format, rows, 256).tiledRowBytes);
  assert.deepEqual(bytes(64), [212, 136, 84, 144]);
  assert.deepEqual(bytes(3), [224, 144, 96, 144]);
});

Deno.test("panels with loose words start where any device can bind them", () => {
  const odd = tiling("q6_k", 1000, 256);
  const starts = [...panels(odd, 100 * 1024, 4)].map((panel) => tiledExtent(odd, panel)[0]);
  assert(starts.length > 2);
  assert.deepEqual(starts.filter((start) => start % 256 !== 0), []);
});
