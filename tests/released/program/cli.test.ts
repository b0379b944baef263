// A script that runs release 0.1.0's command line, with every flag of every command.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { inspect, quantize } from "@fewbits/fewbits";
import { readTensor, saveTensors } from "@fewbits/fewbits/io";
import { assertWithin, folder, wave } from "./support.ts";

const ENTRY = fileURLToPath(import.meta.resolve("@fewbits/fewbits/cli"));
const RAW = "raw --shape 2x32 --type f32 --big-endian";
const MODEL = { "a.weight": wave(32, 2), "b.weight": wave(2, 32) };

/** A folder with a model and a file of raw values, and a way to run commands in it. */
async function shell() {
  const dir = folder();
  await saveTensors(dir.path("in.safetensors"), MODEL);
  const raw = new DataView(new ArrayBuffer(256));
  wave(2, 32).data.forEach((value, i) => raw.setFloat32(4 * i, value));
  await Deno.writeFile(dir.path("raw"), new Uint8Array(raw.buffer));
  async function fewbits(line: string, expectedCode = 0): Promise<string> {
    const args = ["run", "--allow-all", ENTRY, ...line.split(" ")];
    const command = new Deno.Command(Deno.execPath(), { args, cwd: dir.path(".") });
    const { code, stdout, stderr } = await command.output();
    assert.equal(code, expectedCode, new TextDecoder().decode(stderr));
    return new TextDecoder().decode(stdout);
  }
  return { ...dir, fewbits };
}

Deno.test("0.1.0: fewbits gives its help, its version, its devices and its exit codes", async () => {
  using sh = await shell();
  assert.match(await sh.fewbits("--help"), /decompress/);
  assert.match(await sh.fewbits("sweep -h"), /--formats/);
  assert.match(await sh.fewbits("--version"), /^fewbits \d+\.\d+\.\d+/);
  assert(Array.isArray(JSON.parse(await sh.fewbits("devices --json"))));
  await sh.fewbits("inspect missing.npy", 1);
  await sh.fewbits("inspect", 2);
});

Deno.test("0.1.0: fewbits inspects and sweeps", async () => {
  using sh = await shell();
  const { kind, tensors: [{ type, shape }] } = JSON.parse(
    await sh.fewbits(`inspect ${RAW} --json`),
  );
  assert.deepEqual([kind, type, shape], ["raw", "f32", [2, 32]]);
  assert.match(
    await sh.fewbits(`sweep ${RAW} --formats q8_0,int4:blockSize=32 --csv --device cpu`),
    /^tensor,format,bitsPerWeight,sqnr,maxAbs\n.*,"q8_0",8.5,/,
  );
  const flags = "--tensor a.weight --transpose ^a --formats q4_0 --effort best --json --device cpu";
  const [row] = JSON.parse(await sh.fewbits(`sweep in.safetensors ${flags}`));
  assert.deepEqual([row.tensor, row.format, row.bitsPerWeight], ["a.weight", "q4_0", 4.5]);
});

Deno.test("0.1.0: fewbits quantizes to a format or a plan", async () => {
  using sh = await shell();
  const out = sh.path("out.safetensors");
  await sh.fewbits(
    `quantize ${RAW} out.safetensors --format nf4:blockSize=128:doubleQuant --effort best ` +
      "--device cpu",
  );
  const format = { name: "nf4", blockSize: 128, doubleQuant: true };
  const expected = await quantize(wave(2, 32), format, { effort: "best", device: "cpu" });
  assert.deepEqual(await readTensor(out), expected);

  await Deno.writeTextFile(sh.path("plan.json"), '{ "a.weight": "q8_0" }');
  await sh.fewbits(
    "quantize in.safetensors out.safetensors --plan plan.json --transpose ^a --force --device cpu",
  );
  const { data, shape } = await readTensor(out, { name: "a.weight" });
  assert.deepEqual([data.length, shape], [68, [2, 32]]);
});

Deno.test("0.1.0: fewbits compresses under each bound, and decompresses", async () => {
  using sh = await shell();
  const lines = {
    [`${RAW} --abs 0.01 --mode fast`]: ["fast", { abs: 0.01 }, undefined],
    [`${RAW} --rel 1e-3 --fill-value -999`]: ["small", { rel: 1e-3 }, -999],
    [`${RAW} --psnr 60 --mode small`]: ["small", { psnr: 60 }, undefined],
    "in.safetensors --variable b.weight --pointwise-rel 0.01": [
      "small",
      { pointwiseRel: 0.01 },
      undefined,
    ],
  };
  for (const [line, expected] of Object.entries(lines)) {
    await sh.fewbits(`compress ${line} out.fwb --force --device cpu`);
    const { mode, bound, fillValue } = inspect(await Deno.readFile(sh.path("out.fwb")));
    assert.deepEqual([mode, bound, fillValue], expected);
  }
  await sh.fewbits("decompress out.fwb out.npy --device cpu");
  assertWithin((await readTensor(sh.path("out.npy"))).data, wave(2, 32).data, 0.01);
  await Deno.writeTextFile(sh.path("out.raw"), "old");
  await sh.fewbits("decompress out.fwb out.raw --force --device cpu");
  assert.equal((await Deno.stat(sh.path("out.raw"))).size, 256);
});
