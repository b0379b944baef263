// Records what real ggml does with our inputs, in tests/vectors/ggml.json.
//
//   deno run --allow-all scripts/make_ggml_vectors.ts

import { blockSize, byteLength, dequantize, quantize } from "../bench/peers/ggml.ts";
import { GGML_PACKAGE, GGML_TYPES } from "../bench/peers/ggml_library.ts";
import { equalImportance } from "../src/quantize/needs_importance.ts";
import { edgeCases, randomBytes } from "../tests/support/inputs.ts";
import {
  type GgmlBlocks,
  type GgmlVectors,
  loadSamples,
  type SampleErrors,
  sha256,
  squaredError,
  writeVectors,
} from "../tests/support/vectors.ts";

const samples = await loadSamples();

function record(format: string, data: Uint8Array, [rows, cols]: number[]): GgmlBlocks {
  return { shape: [rows, cols], data, valuesSha256: sha256(dequantize(format, data, rows * cols)) };
}

/** Draws random blocks, and keeps those that hold no NaN or infinity. */
function randomBlocks(format: string, count: number): Uint8Array {
  const size = blockSize(format);
  const bytes = new Uint8Array(byteLength(format, count));
  for (let seed = 0, filled = 0; filled < bytes.length; seed++) {
    const block = randomBytes(byteLength(format, size), seed);
    if (!dequantize(format, block, size).every(Number.isFinite)) continue;
    bytes.set(block, filled);
    filled += block.length;
  }
  return bytes;
}

function sampleErrors(format: string, { weighted }: { weighted: boolean }): SampleErrors {
  return Object.fromEntries(samples.map(({ name, tensor: { data, shape }, importance }) => {
    const weights = weighted ? importance : equalImportance(format, shape);
    const restored = dequantize(format, quantize(format, data, shape[1], weights), data.length);
    return [name, squaredError(data, restored, weights)];
  })) as SampleErrors;
}

function vectorsOf(format: string): GgmlVectors {
  const { data, shape } = edgeCases();
  return {
    edgeCases: record(
      format,
      quantize(format, data, shape[1], equalImportance(format, shape)),
      shape,
    ),
    random: record(format, randomBlocks(format, 4 * 512), [4, 512]),
    squaredError: sampleErrors(format, { weighted: false }),
    weightedError: sampleErrors(format, { weighted: true }),
  };
}

const vectors = Object.keys(GGML_TYPES).map((format) => [format, vectorsOf(format)]);
writeVectors("ggml", GGML_PACKAGE, Object.fromEntries(vectors));
