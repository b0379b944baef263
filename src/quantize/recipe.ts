// The options of `quantize`, checked and turned into what the encoders need.

import { withCode } from "../base/errors.ts";
import { roundUp } from "../base/integers.ts";
import { checkOptions, type OptionNames } from "../base/options.ts";
import type { ProgressOptions } from "../base/progress.ts";
import { type Layout, layoutOf } from "../formats/layout.ts";
import { LARGEST_BLOCK } from "../formats/parameters.ts";
import { traitsOf } from "../formats/table.ts";
import type { Goal, Traits } from "../formats/traits.ts";
import type { Format } from "../formats/types.ts";
import { fetchValues } from "../tensors/download.ts";
import type { AnyTensor } from "../tensors/gpu_tensor.ts";
import { type Operand, operandOf } from "../tensors/operand.ts";
import { PLACEMENT_OPTIONS, type PlacementOptions } from "../tensors/placement.ts";
import { matrixOf } from "../tensors/shape.ts";
import { watchBorrowed } from "../tensors/source.ts";
import { type Blame, blameFor } from "./faults.ts";
import { requireFit, type Tokens, tokensOf } from "./feedback/tokens.ts";
import { seedWord } from "./noise.ts";

/** Options of `quantize`. */
export interface QuantizeOptions extends PlacementOptions, ProgressOptions {
  /** `"best"` searches longer for each block's scale, and is never worse. Default `"default"`. */
  effort?: "default" | "best";
  /** A weight for each column's squared error, none negative. It implies the best effort. */
  importance?: AnyTensor;
  /**
   * Sample inputs of the layer, `[tokens, cols]`. The weights are then rounded with error feedback,
   * for the least error in the layer's outputs. It implies the best effort.
   */
  activations?: AnyTensor;
  /** `"stochastic"` is unbiased, for codebooks and the integer formats. Default `"nearest"`. */
  rounding?: "nearest" | "stochastic";
  /** A whole number that makes stochastic rounding repeatable. Default: a random one. */
  seed?: number;
}

/** Everything about one quantization but the values. */
export interface Recipe extends Goal {
  readonly layout: Layout;
  /** Present if rounding is stochastic. */
  readonly seed?: number;
  /** Present if rounding feeds its errors back. */
  readonly tokens?: Tokens;
  readonly blame: Blame;
}

const OPTIONS: OptionNames<QuantizeOptions> = {
  ...PLACEMENT_OPTIONS,
  effort: true,
  importance: true,
  activations: true,
  rounding: true,
  seed: true,
};
/** These belong in the format, and are often put among the options. */
const FORMAT_PARAMETERS = {
  blockSize: true,
  symmetric: true,
  doubleQuant: true,
  values: true,
} as const;
/** With no importance at all, a group would have no error to minimise. */
export const LEAST_IMPORTANCE = 1e-10;

function chosen<T>(name: string, value: T | undefined, choices: readonly T[]): T {
  if (value === undefined || choices.includes(value)) return value ?? choices[0];
  const list = choices.map((choice) => `"${choice}"`).join(" or ");
  throw new RangeError(`Cannot quantize: ${name} must be ${list}, not ${JSON.stringify(value)}`);
}

/** The weights relative to the greatest, padded to whole records. All zero means none. */
async function importanceOf(given: AnyTensor, cols: number): Promise<Float32Array | undefined> {
  const operand = operandOf("quantize", given);
  const weights = await watchBorrowed("quantize", [operand], () => fetchValues(given, operand));
  if (weights.length !== cols) {
    throw new RangeError(
      `Cannot quantize: importance has ${weights.length} values, but there are ${cols} columns`,
    );
  }
  let greatest = 0;
  for (let col = 0; col < cols; col++) {
    const weight = weights[col];
    if (!(weight >= 0 && weight < Infinity)) {
      throw new RangeError(
        `Cannot quantize: importance at [${col}] is ${weight}, not a finite weight of 0 or more`,
      );
    }
    greatest = Math.max(greatest, weight);
  }
  if (greatest === 0) return undefined;
  return new Float32Array(roundUp(cols, 256))
    .map((_, col) => Math.max(col < cols ? weights[col] / greatest : 0, LEAST_IMPORTANCE));
}

function seedOf(traits: Traits, options: QuantizeOptions): number {
  const { seed = Math.floor(Math.random() * 2 ** 53) } = options;
  if (traits.kind === "blocks") {
    throw new RangeError(
      `Cannot quantize: ${traits.format.name} has no stochastic rounding. ` +
        "Choose a codebook or an integer format",
    );
  }
  if (options.effort === "best" || options.importance) {
    throw new RangeError(
      'Cannot quantize: effort "best" and importance clip values, which would bias stochastic ' +
        "rounding. Choose one or the other",
    );
  }
  if (!Number.isSafeInteger(seed)) {
    throw new RangeError(`Cannot quantize: seed must be a whole number, not ${seed}`);
  }
  return seedWord(seed);
}

function activationsOf(layout: Layout, options: QuantizeOptions): Tokens {
  if (options.importance || options.rounding === "stochastic") {
    const other = options.importance ? "importance" : "stochastic rounding";
    throw new RangeError(
      `Cannot quantize: activations decide both the scales and the rounding. Leave out ${other}`,
    );
  }
  const tokens = tokensOf({ inputs: options.activations! });
  requireFit(layout, tokens);
  return tokens;
}

/** Checks the format and the options for quantizing `weights`. */
export async function recipeOf(
  weights: Operand,
  format: Format,
  options: QuantizeOptions,
): Promise<Recipe> {
  const traits = traitsOf("quantize", format);
  if (traits.format.name === "scaled") {
    throw new RangeError("Cannot quantize: scaled is only read from checkpoints. Choose another");
  }
  const layout = layoutOf(traits, matrixOf(weights.shape));
  if (layout.blocks && layout.blocks.size > LARGEST_BLOCK) {
    const message = `Cannot quantize: a row of ${layout.cols} values is past the limit of ` +
      `${LARGEST_BLOCK} for one block. Give a numeric blockSize`;
    throw withCode(new RangeError(message), "VALUE_OUT_OF_RANGE");
  }
  checkOptions("quantize", options, { ...OPTIONS, ...FORMAT_PARAMETERS });
  const misplaced = Object.keys(FORMAT_PARAMETERS).find((key) => key in options);
  if (misplaced) {
    throw new TypeError(
      `Cannot quantize: ${misplaced} is no option. Put it in the format: { name, ${misplaced} }`,
    );
  }
  const rounding = chosen("rounding", options.rounding, ["nearest", "stochastic"]);
  const effort = chosen("effort", options.effort, ["default", "best"]);
  const tokens = options.activations === undefined ? undefined : activationsOf(layout, options);
  const seed = rounding === "stochastic" ? seedOf(traits, options) : undefined;
  const importance = options.importance
    ? await importanceOf(options.importance, layout.cols)
    : undefined;
  const best = effort === "best" || importance !== undefined || tokens !== undefined;
  const blame = blameFor("quantize", weights, traits.format.name);
  return { layout, blame, seed, importance, tokens, best };
}
