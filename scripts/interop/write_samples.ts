// Writes a tensor in every format for read_samples.py, with what fewbits dequantizes each to.
//
// Usage: deno run -A scripts/interop/write_samples.ts FOLDER

import { join } from "node:path";
import { dequantize, describeFormat, type Format, formatNames, quantize } from "../../mod.ts";
import { saveTensors } from "../../src/io/mod.ts";
import { gaussian } from "../../tests/support/inputs.ts";

const [folder] = Deno.args;
const save = (name: string, tensors: Parameters<typeof saveTensors>[1]) =>
  saveTensors(join(folder, name), tensors, { overwrite: true });

async function saveQuantized(
  file: string,
  shape: number[],
  formats: Record<string, Format>,
): Promise<void> {
  const weights = { data: gaussian(shape[0] * shape[1]), shape };
  const tensors: Parameters<typeof saveTensors>[1] = {};
  for (const [name, format] of Object.entries(formats)) {
    const quantized = await quantize(weights, format);
    Object.assign(tensors, {
      [name]: quantized,
      [`expected_${name}`]: await dequantize(quantized),
    });
  }
  await save(file, tensors);
}

/** Types that the gguf package cannot decode yet. */
const NOT_IN_PYTHON = ["q1_0", "q2_0", "f8_e4m3"];

const byName = (names: readonly string[]) => Object.fromEntries(names.map((name) => [name, name]));
const fourBit = Object.fromEntries(["nf4", "fp4"].flatMap((name) => [
  [name, name],
  [`${name}_128`, { name, blockSize: 128 }],
  [`${name}_nested`, { name, doubleQuant: true }],
]));

await saveQuantized(
  "ggml.gguf",
  [40, 512],
  byName(formatNames.filter((name) => describeFormat(name).ggml && !NOT_IN_PYTHON.includes(name))),
);
await saveQuantized("all.safetensors", [3, 37], byName(formatNames));
await saveQuantized("4bit.safetensors", [40, 512], fourBit);
await saveQuantized("4bit_odd.safetensors", [3, 37], fourBit);
for (const Floats of [Float16Array, Float32Array, Float64Array]) {
  const data = new Floats(24).map((_, i) => i);
  await save(`f${Floats.BYTES_PER_ELEMENT}.npy`, { data, shape: [2, 3, 4] });
}
