import assert from "node:assert/strict";
import { readTensor, saveTensors } from "../../src/io/mod.ts";
import { fixture, RAMP, scratch } from "../io/support.ts";
import { fewbits } from "./support.ts";

const CPU = ["--device", "cpu"];

async function succeeds(...args) {
  const { code, out, err } = await fewbits(...args);
  assert.deepEqual({ code, err }, { code: 0, err: "" });
  return out;
}

Deno.test("a NetCDF variable keeps its bound and its fill, with no flag for the fill", async () => {
  using dir = scratch();
  await succeeds(
    "compress",
    fixture("classic.nc"),
    dir.path("a.fwb"),
    "--variable",
    "masked",
    "--rel",
    "0.01",
    ...CPU,
  );
  await succeeds("decompress", dir.path("a.fwb"), dir.path("a.npy"), ...CPU);
  const { data, shape } = await readTensor(dir.path("a.npy"));
  assert.deepEqual(shape, [2, 3, 4]);
  assert.deepEqual(data.slice(0, 2), Float32Array.of(1e20, 1e20));
  assert(RAMP.slice(2).every((i) => Math.abs(data[i] - i) <= 0.01 * 21));
});

Deno.test("raw values go in by shape and type, and come out raw", async () => {
  using dir = scratch();
  const bytes = new Uint8Array(Float64Array.from(RAMP, (i) => i ? Math.sqrt(i) : -999).buffer);
  const raw = [
    dir.write("field.f64", bytes),
    dir.path("a.fwb"),
    "--shape",
    "2x3x4",
    "--type",
    "f64",
  ];
  await succeeds(
    "compress",
    ...raw,
    "--abs",
    "0",
    "--mode",
    "fast",
    "--fill-value",
    "-999",
    ...CPU,
  );
  assert.match(await succeeds("inspect", dir.path("a.fwb")), /shape +2x3x4/);
  await succeeds("decompress", dir.path("a.fwb"), dir.path("back.RAW"), ...CPU);
  assert.deepEqual(Deno.readFileSync(dir.path("back.RAW")), bytes);
});

Deno.test("half-precision and integer fields compress too", async () => {
  using dir = scratch();
  for (const name of ["big_f2", "big_i4"]) {
    await succeeds(
      "compress",
      fixture("types.npz"),
      dir.path("a.fwb"),
      "--variable",
      name,
      "--abs",
      "0",
      "--force",
      ...CPU,
    );
    await succeeds("decompress", dir.path("a.fwb"), dir.path("a.npy"), "--force", ...CPU);
    assert.deepEqual([...(await readTensor(dir.path("a.npy"))).data], RAMP);
  }
});

Deno.test("a damaged stream writes nothing", async () => {
  using dir = scratch();
  await saveTensors(dir.path("in.npy"), Float32Array.from(RAMP));
  await succeeds("compress", dir.path("in.npy"), dir.path("a.fwb"), "--abs", "0.1", ...CPU);
  Deno.truncateSync(dir.path("a.fwb"), Deno.statSync(dir.path("a.fwb")).size - 1);
  assert.equal(
    (await fewbits("decompress", dir.path("a.fwb"), dir.path("out.npy"), ...CPU)).code,
    1,
  );
  assert.deepEqual(dir.list(), ["a.fwb", "in.npy"]);
});

Deno.test("decompress names the fill, which its output cannot declare", async () => {
  using dir = scratch();
  const stream = dir.path("signed.fwb");
  await fewbits(
    "compress",
    fixture("classic.nc"),
    stream,
    "--variable",
    "signed",
    "--abs",
    "0",
    ...CPU,
  );
  const { out } = await fewbits("decompress", stream, dir.path("signed.npy"), ...CPU);
  assert.match(out, /with -1 for missing ones$/);
});

Deno.test("the ratio of a quantized input is against its values as floats", async () => {
  using dir = scratch();
  const stream = dir.path("q.fwb");
  const { out } = await fewbits(
    "compress",
    fixture("types.gguf"),
    stream,
    "--variable",
    "q5_0",
    "--abs",
    "1",
    ...CPU,
  );
  assert.ok(out.endsWith(`ratio ${(64 * 4 / Deno.statSync(stream).size).toFixed(2)}`), out);
});
