// The "best" mode's choice between the wavelet coder and the modelled one. Both code a sample on
// the host, and as a rule only one then codes the field.

import { operandOf } from "../tensors/operand.ts";
import { CpuValues } from "./cpu/values.ts";
import { Encoder, type StreamBytes } from "./encoder.ts";
import { fitSmallCoder } from "./small/fit_coder.ts";
import type { SmoothFit } from "./smooth/fit_coder.ts";
import type { StreamWriter } from "./stream.ts";

/** The points that predictors are fitted to for a forecast. */
const FORECAST_POINTS = 2048;
/**
 * Tuned: below so many bits a value, the faces of the sample's boxes can take most of the wavelet
 * coder's bytes, so it may win in spite of its forecast. It is also at its fastest there.
 */
const FEW_BITS = 0.2;
/**
 * Tuned: the second coder runs too if the first one's stream is longer than the second's forecast
 * times this. For the favourite, that means that the sample missed what is hard in the field.
 */
const MARGIN = { favourite: 1.5, outsider: 0.9 };

/** The stream of the coder that is forecast to win, unless its size calls for trying the other. */
export async function smallestStream(encoder: Encoder, fit: SmoothFit): Promise<StreamBytes> {
  const { smooth, small } = await forecast(encoder, fit);
  if (smooth > small && 8 * smooth > FEW_BITS * encoder.input.count) {
    const bytes = await encoder.small();
    if (bytes.byteLength <= MARGIN.favourite * smooth) return bytes;
    return shorter(bytes, await encoder.smooth(fit));
  }
  const bytes = await encoder.smooth(fit);
  const margin = smooth > small ? MARGIN.outsider : MARGIN.favourite;
  if (bytes && bytes.byteLength <= margin * small) return bytes;
  return shorter(await encoder.small(), bytes);
}

function shorter(one: StreamBytes, other?: StreamBytes): StreamBytes {
  return other && other.byteLength < one.byteLength ? other : one;
}

/** The bytes that each coder would take for the field, going by its sample. */
async function forecast(
  { input, mode, grid }: Encoder,
  fit: SmoothFit,
): Promise<{ smooth: number; small: number }> {
  const { data, coder } = fit.sample;
  // The pieces of a series are still a series.
  const isSeries = input.shape.includes(input.count);
  const shape = isSeries ? [data.length] : [...coder.chunking.view];
  const operand = operandOf("compress", { data, shape });
  const sample = { ...input, operand, shape, count: data.length };
  const values = new CpuValues(sample);
  const silent = (): undefined => {};
  const encoder = new Encoder(sample, mode, values, grid, silent);
  const modelled = await fitSmallCoder(shape, values, grid, silent, FORECAST_POINTS);

  const scaledUp = (writer: StreamWriter): number => {
    const packetBytes = 4 * writer.lengths.reduce((sum, length) => sum + length, 0);
    return writer.finish().byteLength + packetBytes * (input.count / data.length - 1);
  };
  return {
    smooth: scaledUp(await encoder.write(fit.grid, coder)),
    small: scaledUp(await encoder.write(grid, modelled)),
  };
}
