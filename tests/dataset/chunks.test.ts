import assert from "node:assert/strict";
import { chunkShapes, slabsOf } from "../../src/dataset/chunks.ts";
import { targetOf } from "../../src/dataset/targets.ts";
import { countOf } from "../../src/tensors/shape.ts";

function chunkShapeFor(output, shape, lengths, chunkShape) {
  const dimensions = shape.map((length, axis) => ({ name: `d${axis}`, length }));
  const variable = {
    name: "v",
    type: "f32",
    shape,
    chunkShape,
    dimensions: dimensions.map(({ name }) => name),
  };
  const dataset = { dimensions, variables: [variable] };
  return chunkShapes("test", dataset, targetOf(output).chunkStyle, lengths).get("v");
}

Deno.test("chunks keep maps whole in .nc, depth in .zarr, and the lengths that are given", () => {
  assert.deepEqual(chunkShapeFor("a.nc", [8760, 721, 1440]), [1, 721, 1440]);
  assert.deepEqual(chunkShapeFor("a.zarr", [8760, 721, 1440]), [16, 361, 360]);
  assert.deepEqual(chunkShapeFor("a.zarr", [120, 40, 180, 360]), [1, 20, 180, 360]);
  assert.deepEqual(chunkShapeFor("a.zarr", [100, 721, 1440], { d0: 1, d1: 9999 }), [1, 721, 1440]);
  assert.deepEqual(chunkShapeFor("a.zarr", [0, 3]), [1, 3]);
  assert.throws(() => chunkShapeFor("a.nc", [1e9], { d0: 1e8 }), /past the limit of 256 MiB/);
});

Deno.test("chunks follow the input's, where those would be decoded over and over", () => {
  assert.deepEqual(chunkShapeFor("a.nc", [8760, 720, 1440], {}, [8760, 10, 10]), [548, 10, 190]);
  assert.deepEqual(chunkShapeFor("a.zarr", [99, 720, 1440], {}, [1, 720, 1440]), [15, 360, 360]);
});

Deno.test("slabs are whole chunks that cover a variable, and stay small however it is stored", () => {
  const shape = [5000, 700, 1400];
  for (const chunkShape of [undefined, [1, 700, 1400], [5000, 10, 10], shape]) {
    const slabs = [...slabsOf({ type: "f32", shape, chunkShape }, [32, 350, 350])];
    assert.equal(slabs.reduce((sum, slab) => sum + countOf(slab.shape), 0), countOf(shape));
    assert(slabs.every(({ start: [t, y, x] }) => t % 32 + y % 350 + x % 350 === 0));
    assert(slabs.every((slab) => 4 * countOf(slab.shape) <= 2 ** 26));
  }
});
