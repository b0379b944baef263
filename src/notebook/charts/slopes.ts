// The steepness of a slice of a field, which shows the terraces that a loose bound leaves.

import type { Field } from "../../io/types.ts";
import { isValid } from "../tensors.ts";

/**
 * The length of a matrix's gradient for each cell, by forward differences. It is NaN where a value
 * or its neighbour is missing, and along the last row and column.
 */
export function slopesOf(field: Field): Field {
  const { data, shape: [rows, cols] } = field;
  const at = (index: number): number => isValid(field, data[index]) ? data[index] : NaN;
  const slopes = data.slice().fill(NaN);
  for (let row = 0; row < rows - 1; row++) {
    for (let index = row * cols; index < (row + 1) * cols - 1; index++) {
      slopes[index] = Math.hypot(at(index + 1) - at(index), at(index + cols) - at(index));
    }
  }
  return { data: slopes, shape: field.shape };
}
