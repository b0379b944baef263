import assert from "node:assert/strict";
import { makeDataset, storedValues, wave } from "../dataset/support.ts";
import { fixture, scratch } from "../io/support.ts";
import { fewbits } from "./support.ts";

function sample(path) {
  return makeDataset(path, { y: 20, x: 30 }, {
    x: ["f32", "x", wave(30)],
    "a:b": ["f32", "y x", wave(600), { units: "K" }],
    mask: ["f32", "y x", wave(600)],
  });
}

Deno.test("a dataset is compressed, inspected, compared and restored in part", async () => {
  using dir = scratch();
  const [input, store] = [await sample(dir.path("in.nc")), dir.path("out.zarr")];
  const bounds = ["--bound", "a:b:pointwiseRel=0.1", "--bound", "mask:abs=0"];
  const { out } = await fewbits("compress", input, `${store}/`, "--rel", "1e-3", ...bounds);
  assert.match(out, /^variable +bound +worst error +ratio +size\nx +exact \(coordinate\) +0 /);
  assert.match(out, /\na:b +pointwiseRel 1.00e-1 +\d\.\d\de-2 .*\nmask +exact +0 .*\n\nWrote /);

  assert.match((await fewbits("inspect", store)).out, /a:b +f32 +20x30 +y,x +K +pointwiseRel 1/);
  const { variables } = JSON.parse((await fewbits("inspect", store, "--json")).out);
  assert.deepEqual(variables[1].attributes, { units: "K", fewbits_pointwise_rel: 0.1 });
  assert.match((await fewbits("compare", input, store)).out, /2 equal, 1 different/);

  const part = ["--variable", "mask", "--region", "y=1,x=28:"];
  await fewbits("decompress", store, dir.path("part.nc"), ...part);
  const { x, mask } = await storedValues(input);
  const expected = { x: x.slice(28), mask: mask.slice(58, 60) };
  assert.deepEqual(await storedValues(dir.path("part.nc")), expected);
});

Deno.test("a folder gives a folder, and a bad file does not stop the rest", async () => {
  using dir = scratch();
  Deno.mkdirSync(dir.path("run/deep"), { recursive: true });
  dir.copy("classic.nc", "run/a.nc", (bytes) => bytes.subarray(0, 900));
  dir.write("run/notes.txt", "some text");
  await sample(dir.path("run/deep/b.nc"));
  dir.copy("lone_offset64.nc", "run/out_2000-01");
  const { code, err } = await fewbits("compress", dir.path("run"), dir.path("run/z"), "--abs", "1");
  assert.equal(code, 1);
  assert.match(err, /a\.nc.*truncated[^]*skips ".*notes\.txt"[^]*1 of 3 datasets: ".*a\.nc"$/);

  const back = await fewbits("decompress", dir.path("run/z"), dir.path("back"), "--to", "zarr");
  assert.match(back.out, /deep.b\.zarr[^]*out_2000-01\.zarr[^]*Wrote 2 datasets/);
});

Deno.test("flags that are malformed or do not apply are refused", async () => {
  using dir = scratch();
  for (
    const [output, flags, message] of [
      ["a.nc", "--bound sst=1", /--bound is written like/],
      ["a.nc", "--abs 1 --region time", /--region is written like/],
      ["a.nc", "--abs 1 --to zarr", /--to is only for a folder/],
      ["a.fwb", "--bound sst:abs=1", /--bound is only for a dataset/],
    ]
  ) {
    const args = [fixture("classic.nc"), dir.path(output), ...flags.split(" ")];
    const { code, err } = await fewbits("compress", ...args);
    assert.equal(code, 2);
    assert.match(err, message);
  }
  assert.deepEqual(dir.list(), []);
});
