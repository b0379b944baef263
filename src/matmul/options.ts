// The options of `gemv` and `gemm`.

import { checkOptions, type OptionNames } from "../base/options.ts";
import type { ProgressOptions } from "../base/progress.ts";
import type { AnyTensor } from "../tensors/gpu_tensor.ts";
import { FLOAT_OPTIONS, type OutputOptions } from "../tensors/output.ts";
import type { PlacementOptions } from "../tensors/placement.ts";

/** Options of `gemv` and `gemm`. */
export interface MultiplyOptions extends PlacementOptions, OutputOptions, ProgressOptions {
  /** Multiplies the product, before the bias is added. Default 1. */
  alpha?: number;
  /** One value for each row of the weights. Default: none. */
  bias?: AnyTensor;
  /**
   * Lets a GPU round the activations to 8 bits where that is faster, as ggml does: for more than 64
   * samples and a format whose levels are bytes. Results are then off by about 0.5%. Default false.
   */
  allowInt8?: boolean;
}

const OPTIONS: OptionNames<MultiplyOptions> = {
  ...FLOAT_OPTIONS,
  alpha: true,
  bias: true,
  allowInt8: true,
};

const NONE: MultiplyOptions = {};

/** The options of a call, which may have been given none. */
export function checkedOptions(options: MultiplyOptions | undefined): MultiplyOptions {
  if (options === undefined) return NONE;
  checkOptions("multiply", options, OPTIONS);
  return options;
}
