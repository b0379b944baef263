// What a user might write. check.ts runs a copy of it in each project that depends on fewbits.

import assert from "node:assert/strict";
import { compare, compress, decompress, gemv, quantize } from "@fewbits/fewbits";
import { readTensor, saveTensors } from "@fewbits/fewbits/io";
import { plotAccuracy, plotField, sweepFormats } from "@fewbits/fewbits/notebook";

const data = Float32Array.from({ length: 64 * 256 }, (_, i) => Math.sin(i / 9));
const weights = { data, shape: [64, 256] };
const x = Float32Array.from({ length: 256 }, (_, i) => Math.cos(i / 9));

const quantized = await quantize(weights, "q8_0");
const exact = await gemv(weights, x, { device: "cpu" });
assert((await compare(exact, await gemv(quantized, x))).sqnr > 40);

const decoded = await decompress(await compress(weights, { abs: 1e-3, mode: "fast" }));
assert((await compare(weights, decoded)).maxAbs <= 1e-3);

await saveTensors("weights.gguf", { weights: quantized });
assert.deepEqual((await readTensor("weights.gguf")).data, quantized.data);

// Each of these readers loads an npm package of its own.
for (const file of ["stored.npz", "lone_offset64.nc", "lone_netcdf4.nc"]) {
  assert((await readTensor(file)).data.length > 0);
}

await plotAccuracy(await sweepFormats(weights, { formats: ["q8_0"] })).save("accuracy.html");
assert.match(await Deno.readTextFile("accuracy.html"), /Plotly\.react/);
assert.match(await (await plotField(weights, decoded)).toSVG(), /data:image\/png/);
