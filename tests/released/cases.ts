// The inputs that release 0.1.0 was given, and how its results are summed up.
//
// The inputs use only IEEE 754's basic operations, so they are the same in every engine.

import { createHash } from "node:crypto";
import { decompress, dequantize, formatNames, inspect, quantize } from "@fewbits/fewbits";
import { openTensors } from "@fewbits/fewbits/io";

export const CPU = { device: "cpu" };

/** The folder of files that the release wrote. */
export const STORED = `${import.meta.dirname}/stored`;

/** Seeded values in (−2, 2), in the shape of a bell. */
export function bell(count, seed) {
  const uniform = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  return Float32Array.from({ length: count }, () => uniform() + uniform() - uniform() - uniform());
}

/** A matrix with an outlier in every 97 values. */
export function weights(rows, cols) {
  const data = bell(rows * cols, cols).map((value, i) => value / (i % 97 === 5 ? 2 : 16));
  return { data, shape: [rows, cols] };
}

/** Parabolas along the last axis, with a little noise. */
export function field(shape, Type = Float32Array) {
  const cols = shape.at(-1);
  const noise = bell(shape.reduce((a, b) => a * b), cols);
  const data = Type.from(noise, (jitter, i) => {
    const x = i % cols / cols;
    return 9 * x * (1 - x) - Math.floor(i / cols) % 50 / 16 + jitter / 300;
  });
  return { data, shape };
}

/** Formats with parameters, by the names that they are stored under. */
export const VARIANTS = {
  nf4_nested: { name: "nf4", doubleQuant: true },
  fp4_nested: { name: "fp4", doubleQuant: true, blockSize: 128 },
  int4_asymmetric: { name: "int4", symmetric: false },
  int3_asymmetric: { name: "int3", symmetric: false, blockSize: 32 },
  int8_row: { name: "int8", blockSize: "row" },
  codebook: { name: "codebook", values: [-1, -0.4, -0.1, 0, 0.15, 0.5, 1] },
};

export const FORMATS = { ...Object.fromEntries(formatNames.map((n) => [n, n])), ...VARIANTS };

export const WAYS = {
  default: {},
  best: { effort: "best" },
  importance: { importance: bell(512, 3).map((value) => value * value) },
  stochastic: { rounding: "stochastic", seed: 7 },
};

function hash(...arrays) {
  const sha = createHash("sha256");
  for (const array of arrays.filter(Boolean)) {
    sha.update(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
  }
  return sha.digest("hex").slice(0, 16);
}

/** The hash of the bytes that the CPU gives in one of `FORMATS`, in one of the `WAYS`. */
export async function hashQuantized(format, way) {
  const { data, scales, zeros, nestedScales, nestedOffset = 0 } = await quantize(
    weights(6, 512),
    FORMATS[format],
    { ...WAYS[way], ...CPU },
  );
  return hash(data, scales, zeros, nestedScales, Float32Array.of(nestedOffset));
}

/** A stored stream's header, and the hash of its values. */
export async function describeStream(name, device) {
  const bytes = await Deno.readFile(`${STORED}/${name}`);
  const { version, shape, type, mode, bound, abs, fillValue, chunks } = inspect(bytes);
  const { data } = await decompress(bytes, { device });
  const header = { version, shape, type, mode, bound, abs, fillValue, chunks };
  return `${JSON.stringify(header)} ${hash(data)}`;
}

/** The type and shape of each tensor in a stored file, and the hash of its values. */
export async function describeFile(name) {
  const file = await openTensors(`${STORED}/${name}`);
  const described = { note: file.metadata.note };
  for (const { name, type, shape } of file.tensors) {
    const tensor = await file.read(name);
    const { data } = tensor.format ? await dequantize(tensor, CPU) : tensor;
    described[name] = `${type} ${shape.join("x")} ${hash(data)}`;
  }
  return described;
}
