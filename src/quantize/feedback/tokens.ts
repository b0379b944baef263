// Checks the activations that a layer is calibrated on.

import type { Matrix } from "../../formats/layout.ts";
import type { AnyTensor } from "../../tensors/gpu_tensor.ts";
import { type Operand, operandOf } from "../../tensors/operand.ts";
import { matrixOf, show } from "../../tensors/shape.ts";

/** The activations of some tokens, each array `[…, width]`. None is kept or changed. */
export interface Batch {
  /** What the layers quantized so far give the matrices. */
  readonly inputs: AnyTensor;
  /** What the original model gives them. It turns on the correction of drift. */
  readonly originalInputs?: AnyTensor;
  /** For a matrix that adds to the residual stream, that stream before it, in both models. */
  readonly residual?: AnyTensor;
  readonly originalResidual?: AnyTensor;
}

/** A checked batch. */
export interface Tokens {
  readonly count: number;
  readonly cols: number;
  readonly inputs: Operand;
  readonly originalInputs?: Operand;
  readonly residuals?: {
    /** The stream's width, which is the height of the weights. */
    readonly rows: number;
    readonly quantized: Operand;
    readonly original: Operand;
  };
}

/** The Hessian of so many columns takes 16 GiB. */
const MOST_COLUMNS = 2 ** 16;

const ACTION = "quantize";

/** An array that must have the tokens of `inputs`, and so many columns if that is given. */
function beside(inputs: Operand, name: string, tensor?: AnyTensor, cols?: number): Operand {
  const operand = operandOf(ACTION, tensor!);
  const found = matrixOf(operand.shape);
  const wanted = { rows: matrixOf(inputs.shape).rows, cols: cols ?? found.cols };
  if (found.rows === wanted.rows && found.cols === wanted.cols) return operand;
  throw new RangeError(
    `Cannot ${ACTION}: ${name} has shape ${show(operand.shape)}, ` +
      `not [${wanted.rows}, ${wanted.cols}]`,
  );
}

/** Checks a batch. */
export function tokensOf(batch: Batch): Tokens {
  const inputs = operandOf(ACTION, batch.inputs);
  const { rows: count, cols } = matrixOf(inputs.shape);
  if (count === 0) throw new RangeError(`Cannot ${ACTION}: the activations hold no tokens`);
  if (cols > MOST_COLUMNS) {
    throw new RangeError(
      `Cannot ${ACTION}: activations of ${cols} columns are past the limit of ${MOST_COLUMNS}. ` +
        "Give them the shape [tokens, cols]",
    );
  }
  const originalInputs = batch.originalInputs &&
    beside(inputs, "originalInputs", batch.originalInputs, cols);
  if (!batch.residual && !batch.originalResidual) return { count, cols, inputs, originalInputs };
  const quantized = beside(inputs, "residual", batch.residual);
  const rows = matrixOf(quantized.shape).cols;
  const original = beside(inputs, "originalResidual", batch.originalResidual, rows);
  return { count, cols, inputs, originalInputs, residuals: { rows, quantized, original } };
}

/** All the arrays of a batch. */
export function operandsOf({ inputs, originalInputs, residuals }: Tokens): (Operand | undefined)[] {
  return [inputs, originalInputs, residuals?.quantized, residuals?.original];
}

/** Throws unless weights of this size take these activations. */
export function requireFit({ rows, cols }: Matrix, tokens: Tokens): void {
  if (tokens.cols !== cols) {
    throw new RangeError(
      `Cannot ${ACTION}: weights of ${cols} columns need activations of shape [tokens, ${cols}], ` +
        `not ${show(tokens.inputs.shape)}`,
    );
  }
  if (tokens.residuals && tokens.residuals.rows !== rows) {
    throw new RangeError(
      `Cannot ${ACTION}: weights of ${rows} rows cannot add to a residual stream of width ` +
        tokens.residuals.rows,
    );
  }
}
