// The "best" mode's choice between the wavelet coder and the modelled one.

import { operandOf } from "../tensors/operand.ts";
import { CpuValues } from "./cpu/values.ts";
import { Encoder, type StreamBytes } from "./encoder.ts";
import { fitSmallCoder } from "./small/fit_coder.ts";
import type { SmoothFit } from "./smooth/fit_coder.ts";
import type { StreamWriter } from "./stream.ts";

/** Tuned: below and above these values of {@link sizeOnSample}, the whole field agrees with it. */
const [SURELY_SMOOTH, SURELY_SMALL] = [0.8, 1.5];
/** A sample that is more than this share of the field saves too little time. */
const LARGEST_SAMPLE = 1 / 3;

/** Codes the field with the coder that clearly wins on a sample, or else with both. */
export async function smallestStream(encoder: Encoder, fit: SmoothFit): Promise<StreamBytes> {
  const sampled = fit.sample.data.length <= LARGEST_SAMPLE * encoder.input.count;
  const size = sampled ? await sizeOnSample(encoder, fit) : 1;
  const smooth = size > SURELY_SMALL ? undefined : await encoder.smooth(fit);
  if (smooth && size < SURELY_SMOOTH) return smooth;
  const small = await encoder.small();
  return smooth && smooth.byteLength < small.byteLength ? smooth : small;
}

/** The size of the wavelet coder's packets over that of the modelled coder's, on the host. */
export async function sizeOnSample(
  { input, mode, grid }: Encoder,
  fit: SmoothFit,
): Promise<number> {
  const { data, coder } = fit.sample;
  const shape = [...coder.chunking.view];
  const operand = operandOf("compress", { data, shape });
  const sample = { ...input, operand, shape, count: data.length };
  const values = new CpuValues(sample);
  const silent = (): undefined => {};
  const encoder = new Encoder(sample, mode, values, grid, silent);
  const smooth = await encoder.write(fit.grid, coder);
  const small = await encoder.write(grid, await fitSmallCoder(shape, values, grid, silent));
  return wordsOf(smooth) / wordsOf(small);
}

function wordsOf({ lengths }: StreamWriter): number {
  return lengths.reduce((sum, length) => sum + length, 0);
}
