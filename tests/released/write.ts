// Wrote stored/ and hashes.json, in a checkout of release 0.1.0 (commit ed0741f):
//
//   deno run -A --no-check tests/released/write.ts
//
// It records how they were made. They must never be written again by a later version.

import { compress, quantize } from "@fewbits/fewbits";
import { saveTensors } from "@fewbits/fewbits/io";
import {
  bell,
  CPU,
  describeFile,
  describeStream,
  field,
  FORMATS,
  hashQuantized,
  STORED,
  WAYS,
  weights,
} from "./cases.ts";

/** A field with a masked region, and every kind of value that lies on no grid. */
function awkward(shape, Type) {
  const tensor = { ...field(shape, Type), fillValue: -999 };
  tensor.data.fill(-999, 100, 180).fill(NaN, 300, 320).set([Infinity, -Infinity, -0, 6e4], 400);
  return tensor;
}

/** Terraces, which fill several chunks and compress to little. */
function terraces(shape) {
  const length = shape.reduce((a, b) => a * b);
  return { data: Float32Array.from({ length }, (_, i) => Math.floor(i / 9001)), shape };
}

const FIELDS = {
  line: [field([1500]), { abs: 0.01 }],
  plane: [field([40, 50]), { rel: 1e-3 }],
  volume: [field([9, 14, 20]), { psnr: 60 }],
  four_axes: [field([3, 5, 9, 12], Float64Array), { abs: 1e-3 }],
  pointwise: [awkward([30, 40], Float32Array), { pointwiseRel: 0.01 }],
  masked_f16: [awkward([30, 40], Float16Array), { abs: 0.02 }],
  masked_f32: [awkward([30, 40], Float32Array), { abs: 1e-3 }],
  fine_f64: [awkward([20, 30], Float64Array), { abs: 1e-12 }],
  lossless_f32: [awkward([20, 30], Float32Array), { abs: 0 }],
  lossless_f64: [awkward([20, 30], Float64Array), { abs: 0 }],
  chunks: [terraces([530, 520]), { abs: 0.25 }],
  few: [bell(5, 1), { abs: 0.1 }],
  empty: [{ data: new Float32Array(), shape: [0, 3] }, { abs: 0.1 }],
};

const GGML = /^(f16|f32|bf16|t?q\d_.|iq4_..|mxfp4)$/;
const isGgml = (name) => GGML.test(name);
const planar = Object.keys(FORMATS).filter((name) => !isGgml(name));

const FILES = {
  "ggml.gguf": [Object.keys(FORMATS).filter(isGgml), weights(2, 256)],
  "every_format.safetensors": [Object.keys(FORMATS), weights(2, 256)],
  "ragged.safetensors": [["q4_0", "q4_k", ...planar], weights(3, 37)],
  "long_nested.safetensors": [["nf4_nested"], weights(33, 512)],
};

const hashes = { streams: {}, files: {}, quantized: {} };

for (const [stem, [tensor, bound]] of Object.entries(FIELDS)) {
  for (const mode of ["fast", "small"]) {
    const name = `${stem}.${mode}.fwb`;
    const bytes = await compress(tensor, { ...bound, mode, ...CPU });
    await Deno.writeFile(`${STORED}/${name}`, bytes, { createNew: true });
    hashes.streams[name] = await describeStream(name, "cpu");
  }
}

for (const [name, [formats, matrix]] of Object.entries(FILES)) {
  const tensors = {};
  for (const format of formats) tensors[format] = await quantize(matrix, FORMATS[format], CPU);
  await saveTensors(`${STORED}/${name}`, tensors, { metadata: { note: "Written by 0.1.0" } });
  hashes.files[name] = await describeFile(name);
}

for (const format of Object.keys(FORMATS)) {
  hashes.quantized[format] = {};
  for (const way of Object.keys(WAYS)) {
    if (way === "stochastic" && isGgml(format)) continue;
    hashes.quantized[format][way] = await hashQuantized(format, way);
  }
}

await Deno.writeTextFile(`${STORED}/../hashes.json`, JSON.stringify(hashes, null, 2) + "\n");
